/** How often requests go wrong, and whether another server or setting does better. */
import { errorMessage } from '../base/failure';
import { armsOf, measure } from '../experiments/rates/measure';
import { pooledRates, type Rates, ratesOf, recordOf } from '../experiments/rates/result';
import { addExperiment } from '../experiments/tasks';
import type { ExperimentRecord } from '../trace/records';
import { agentActivity } from './agent-activity';
import type { RepeatOptions, Repetition, WatchingOptions } from './api';
import { copiesFolder } from './files';
import { analysisOf } from './reading-options';
import { repeatablesAt } from './repeat-input';
import { controlOf, upstreamOf, warnOfUnknownFields } from './servers';
import type { Input } from './transcripts';
import { type Target, writableTrace } from './writable-trace';

export { MOST_TIMES } from '../experiments/rates/measure';
export { armLabel } from '../experiments/rates/result';

export type Repeated = Rates & Omit<Repetition, keyof Rates>;

/** What a repeat will cost, for a front end to say before it starts. */
export interface RepeatPlan {
  requests: number;
  trials: number;
  /** Of generation at the recorded speed, where that is known. */
  seconds?: number;
  /** The turns that do not hold their request. */
  skipped: number;
  run(watching: WatchingOptions): Promise<Repeated>;
}

/** A turn that cannot be written to must not cost the user the whole run's result. */
function save(target: Target, record: ExperimentRecord, { onProblem }: WatchingOptions): string[] {
  try {
    const file = writableTrace(target, { copies: copiesFolder() });
    addExperiment(file, record);
    return [file];
  } catch (error) {
    onProblem?.(`The result is not saved with ${target.file}: ${errorMessage(error)}`);
    return [];
  }
}

export async function planRepeat(input: Input, options: RepeatOptions): Promise<RepeatPlan> {
  const { upstream, apiKey, times, set } = options;
  const [first, second] = typeof upstream === 'string' ? [upstream] : upstream;
  const other = second === undefined ? undefined : upstreamOf({ upstream: second, apiKey });
  const arms = armsOf(upstreamOf({ upstream: first, apiKey }), other, set);
  warnOfUnknownFields(options);
  const { found, skipped } = await repeatablesAt(input, options);

  async function run(watching: WatchingOptions): Promise<Repeated> {
    const started = new Date().toISOString();
    const file = found[0]?.target?.file;
    const agentIsBusy = file === undefined ? undefined : agentActivity(file);
    const requests = found.map(({ request }) => request);
    const context = { ...controlOf(watching), analysis: analysisOf(options), agentIsBusy };
    const { trials, stopped } = await measure(requests, arms, times, context);
    const saved = trials.flatMap((own, index) => {
      const target = found[index]?.target;
      return target ? save(target, recordOf(ratesOf(arms, own), started, stopped), watching) : [];
    });
    return { ...pooledRates(arms, trials), requests: trials.length, stopped, saved };
  }

  const timed = found.flatMap(({ seconds }) => seconds ?? []);
  const trials = found.length * arms.length * times;
  const seconds =
    timed.length > 0 ? (timed.reduce((sum, each) => sum + each) / timed.length) * trials : undefined;
  return { requests: found.length, trials, seconds, skipped, run };
}
