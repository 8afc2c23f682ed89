/** Runs requests many times on one arm or two. */
import { randomInt } from 'node:crypto';
import type { Upstream } from '../../backends/client';
import { errorMessage, Failure } from '../../base/failure';
import { asString, type JsonObject } from '../../base/json';
import { duration, plural } from '../../base/quote';
import { isFixedSeed } from '../../turn/sampler';
import type { TaskContext } from '../asked-turn';
import { fieldsOf, type TrialRequest } from '../trials/request';
import { TrialRunner } from '../trials/runner';
import { answered } from '../trials/trial';
import { type KeptTrial, keptTrial } from './tally';

export const MOST_TIMES = 100_000;

export interface SetUp {
  upstream: Upstream;
  set?: JsonObject;
}

export interface Measured {
  /** By request, then by arm. A request that was not reached has no entry. */
  trials: KeptTrial[][][];
  /** Why it ended early. */
  stopped?: string;
}

/** Two arms differ in one thing: the server if there are two, or else the fields. */
export function armsOf(upstream: Upstream, other?: Upstream, fields: JsonObject = {}): SetUp[] {
  const set = Object.keys(fields).length > 0 ? fields : undefined;
  if (other) return [upstream, other].map((each) => ({ upstream: each, set }));
  return set ? [{ upstream }, { upstream, set }] : [{ upstream }];
}

/** A fixed seed, in the request or on the server, would give one trial many times over. `fields` are set in the request. */
export async function freshSeed(
  runner: TrialRunner,
  request: TrialRequest,
  fields: JsonObject = {},
): Promise<JsonObject> {
  const own = { ...fieldsOf(request.body), ...fields };
  const { server } = (await runner.server(asString(own.model))).facts;
  const needsSeed = fields.seed === undefined && [own.seed, server.defaults?.seed].some(isFixedSeed);
  return needsSeed ? { seed: randomInt(1, 2 ** 31) } : {};
}

async function trialOn(
  runner: TrialRunner,
  { set: fields }: SetUp,
  request: TrialRequest,
): Promise<KeptTrial> {
  const trial = await runner.run(request, {
    hooks: fields && [{ hook: 'set', fields }],
    set: await freshSeed(runner, request, fields),
    detailed: true,
  });
  return keptTrial(answered(trial), request, runner.context.analysis);
}

/**
 * One request is finished before the next, to spare the cache. The arms take turns, so that a run which ends early is
 * still fair. Once there is a result, cancelling or a trial that teaches nothing keeps it.
 */
export async function measure(
  requests: readonly TrialRequest[],
  arms: readonly SetUp[],
  times: number,
  context: Omit<TaskContext, 'upstream'>,
): Promise<Measured> {
  if (!Number.isInteger(times) || times < 1 || times > MOST_TIMES)
    throw new Failure('bad-input', `The number of times must be a whole number from 1 to ${MOST_TIMES}.`);
  const sides = arms.map((arm) => ({ arm, runner: new TrialRunner({ ...context, upstream: arm.upstream }) }));
  const total = requests.length * arms.length * times;
  const trials: KeptTrial[][][] = [];
  const started = performance.now();
  let [done, faults] = [0, 0];
  context.onProgress?.(`Running ${plural(total, 'trial')}`, 0);
  try {
    for (const [index, request] of requests.entries())
      for (let round = 0; round < times; round++) {
        const pair: KeptTrial[] = [];
        for (const { arm, runner } of sides) pair.push(await trialOn(runner, arm, request));
        const own = (trials[index] ??= arms.map(() => []));
        pair.forEach((trial, arm) => own[arm]?.push(trial));
        done += pair.length;
        faults += pair.filter((trial) => trial.faults.size > 0).length;
        const left = duration(((performance.now() - started) / done / 1000) * (total - done));
        const message = `${done} of ${plural(total, 'trial')}, ${faults} with a fault, about ${left} left`;
        context.onProgress?.(message, done / total);
      }
  } catch (error) {
    if (done === 0) throw error;
    const why = context.signal.aborted ? 'Cancelled.' : errorMessage(error);
    return { trials, stopped: `Stopped after ${done} of ${plural(total, 'trial')}: ${why}` };
  }
  return { trials };
}
