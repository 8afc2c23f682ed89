/** How often a turn's request goes wrong, and whether another server or setting does better. */
import type { Upstream } from '../../backends/client';
import type { JsonObject } from '../../base/json';
import { armsOf, measure } from '../../experiments/rates/measure';
import { ratesOf, recordOf } from '../../experiments/rates/result';
import { requestOf } from '../../experiments/trials/request';
import { TurnFile } from '../../experiments/turn-file';
import { type Experiment, withServer } from './experiment';

/** `set` alone is compared with the request as it is. With `other`, both servers get it. */
export const repeat: Experiment<{ times: number; set?: JsonObject; other?: Upstream }> = {
  async run(trace, { times, set, other }, setting) {
    const context = withServer(setting);
    const file = new TurnFile(trace, context.analysis);
    const turn = file.writableTurn();
    const started = new Date().toISOString();
    const arms = armsOf(context.upstream, other, set);
    const { trials, stopped } = await measure([requestOf(turn.analysis.result())], arms, times, context);
    const record = recordOf(ratesOf(arms, trials[0] ?? []), started, stopped);
    turn.add(record);
    file.save();
    return { summary: record.summary, record };
  },
};
