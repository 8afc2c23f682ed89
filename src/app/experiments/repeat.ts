/** How often a turn's request goes wrong, and whether another server or setting does better. */
import type { Upstream } from '../../backends/client';
import type { JsonObject } from '../../base/json';
import { plural } from '../../base/quote';
import { armsOf, measure } from '../../experiments/rates/measure';
import { pooledRates, recordOf } from '../../experiments/rates/result';
import { agentRequestOf } from '../../experiments/trials/request';
import { TurnFile } from '../../experiments/turn-file';
import { Transcript } from '../../storage/reading/transcript';
import { requestsIn } from '../repeatables';
import { type Experiment, withServer } from './experiment';

export interface RepeatChoice {
  times: number;
  /** Alone, it is compared with the request as it is. With `other`, both servers get it. */
  set?: JsonObject;
  other?: Upstream;
  /** A folder whose requests are all run. Their joint result is saved with the turn. */
  capture?: string;
}

export const repeat: Experiment<RepeatChoice> = {
  async run(trace, { times, set, other, capture }, setting) {
    const context = withServer(setting);
    const file = new TurnFile(trace, context.analysis);
    const turn = file.writableTurn();
    const requests =
      capture === undefined
        ? [agentRequestOf(turn.analysis.result())]
        : requestsIn(Transcript.open(capture, { follow: false })).map(({ request }) => request);
    const started = new Date().toISOString();
    const arms = armsOf(context.upstream, other, set);
    const { trials, stopped } = await measure(requests, arms, times, context);
    const rates = pooledRates(arms, trials);
    if (capture !== undefined)
      rates.summary = `Over ${plural(trials.length, 'request')} of the capture. ${rates.summary}`;
    const record = recordOf(rates, started, stopped);
    turn.add(record);
    file.save();
    return { summary: record.summary, record };
  },
};
