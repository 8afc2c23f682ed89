/** Runs requests many times on one arm or two. */
import { randomInt } from 'node:crypto';
import { TurnAnalysis } from '../../analysis/analyse';
import { uncarriedFields } from '../../apis/fields';
import { apiAt } from '../../apis/registry';
import { patience, publicAddress, type Upstream } from '../../backends/client';
import { detectServer } from '../../backends/registry';
import { errorMessage, Failure, isFailure } from '../../base/failure';
import { asObject, asString, type JsonObject, parseJson } from '../../base/json';
import { plural, quote } from '../../base/quote';
import { groupShown } from '../../rules/run';
import type { ServerRecord } from '../../trace/records';
import { isFixedSeed } from '../../turn/sampler';
import type { TaskContext } from '../asked-turn';
import { lastingSettings } from '../continue';
import { type TrialRequest, withFields } from '../trials/request';
import { TrialRunner } from '../trials/runner';
import { lostTrial, type Trial, trialOf } from './tally';

export const MOST_TIMES = 100_000;

export interface Arm {
  upstream: Upstream;
  set?: JsonObject;
}

export interface Measured {
  /** By request, then by arm. A request that was not reached has no entry. */
  trials: Trial[][][];
  /** Why it ended early. */
  stopped?: string;
}

/** Two arms differ in one thing: the server if there are two, or else the fields. */
export function armsOf(upstream: Upstream, other?: Upstream, fields: JsonObject = {}): Arm[] {
  const set = Object.keys(fields).length > 0 ? fields : undefined;
  if (other) return [upstream, other].map((each) => ({ upstream: each, set }));
  return set ? [{ upstream }, { upstream, set }] : [{ upstream }];
}

/** A field that never arrives, or that lasts into the other arm's trials, would show as "no difference". */
function checkFields(request: TrialRequest, { upstream, set = {} }: Arm, server: ServerRecord): void {
  const { path } = withFields(request, set, server);
  const api = apiAt(path);
  const [uncarried] = api ? uncarriedFields(api, set, server) : [];
  if (uncarried !== undefined)
    throw new Failure('not-possible', `A request to ${path} cannot carry ${quote(uncarried)}.`);
  const analysis = new TurnAnalysis();
  analysis.push(server);
  const [lasting] = lastingSettings(analysis.result(), set);
  if (lasting !== undefined)
    throw new Failure(
      'not-possible',
      `The server at ${publicAddress(upstream.url)} may keep ${quote(lasting)} for later requests, so it is not sent.`,
    );
}

/** Gives the function that runs one trial of this request on this arm. */
async function prepare(runner: TrialRunner, arm: Arm, request: TrialRequest): Promise<() => Promise<Trial>> {
  const { upstream, set } = arm;
  const body = asObject(parseJson(request.body)) ?? {};
  const model = asString(set?.model ?? body.model);
  const { server } = (await runner.server(model)).facts;
  checkFields(request, arm, server);
  // A fixed seed would give one trial many times over.
  const seeds = [body.seed, asObject(body.options)?.seed, server.defaults?.seed];
  const needsSeed = set?.seed === undefined && seeds.some(isFixedSeed);
  return async () => {
    try {
      const seed = needsSeed ? randomInt(1, 2 ** 31) : undefined;
      const turn = await runner.run(request, { set, seed, detailed: true });
      return trialOf(turn, groupShown(turn.findings, runner.context.analysis ?? {}));
    } catch (error) {
      if (!isFailure(error, 'server-down')) throw error;
      // If the server is still there, it dropped this request. If not, this throws and ends the run.
      await detectServer(upstream, model, AbortSignal.any([patience(), runner.context.signal]));
      return lostTrial();
    }
  };
}

export function duration(seconds: number): string {
  if (seconds < 100) return plural(Math.ceil(seconds), 'second');
  return seconds < 6000
    ? plural(Math.round(seconds / 60), 'minute')
    : plural(Math.round(seconds / 3600), 'hour');
}

/**
 * One request is finished before the next, to spare the cache. The arms take turns, so that a run which ends early is
 * still fair. Once there is a result, cancelling or losing a server keeps it.
 */
export async function measure(
  requests: readonly TrialRequest[],
  arms: readonly Arm[],
  times: number,
  context: Omit<TaskContext, 'upstream'>,
): Promise<Measured> {
  if (!Number.isInteger(times) || times < 1 || times > MOST_TIMES)
    throw new Failure('bad-input', `The number of times must be a whole number from 1 to ${MOST_TIMES}.`);
  const sides = arms.map((arm) => ({ arm, runner: new TrialRunner({ ...context, upstream: arm.upstream }) }));
  const total = requests.length * arms.length * times;
  const trials: Trial[][][] = [];
  const started = performance.now();
  let [done, faults] = [0, 0];
  context.onProgress?.(`Running ${plural(total, 'trial')}`, 0);
  try {
    for (const [index, request] of requests.entries()) {
      const runs = await Promise.all(sides.map(({ arm, runner }) => prepare(runner, arm, request)));
      for (let round = 0; round < times; round++)
        for (const [arm, run] of runs.entries()) {
          const trial = await run();
          (trials[index] ??= arms.map(() => []))[arm]?.push(trial);
          if (trial.faults.size > 0) faults++;
          const left = duration(((performance.now() - started) / ++done / 1000) * (total - done));
          const message = `${done} of ${plural(total, 'trial')}, ${faults} with a fault, about ${left} left`;
          context.onProgress?.(message, done / total);
        }
    }
  } catch (error) {
    if (done === 0) throw error;
    const why = context.signal.aborted ? 'Cancelled.' : errorMessage(error);
    return { trials, stopped: `Stopped after ${done} of ${plural(total, 'trial')}: ${why}` };
  }
  return { trials };
}
