/** Shrinks a turn's request on a server, and tells the result as a record. */
import { errorMessage, Failure } from '../../base/failure';
import { asNumber, isDefined, isObject, type JsonObject, parseJson } from '../../base/json';
import { CUT, editJson } from '../../base/json-edit';
import { plural } from '../../base/quote';
import { apiAt } from '../../apis/registry';
import { ownLimit, setFields, uncarriedFields } from '../../apis/fields';
import type { ExperimentRecord } from '../../trace/records';
import { isFixedSeed } from '../../turn/sampler';
import type { AnalysedTurn, Finding } from '../../turn/types';
import type { TaskContext } from '../asked-turn';
import { fieldsOf, requestOf } from '../trials/request';
import { TrialRunner } from '../trials/runner';
import type { Count } from '../trials/statistics';
import { answered, caveatsOf } from '../trials/trial';
import { ShrinkSearch } from './search';
import { treeOf, without } from './tree';

export const DEFAULT_LIMIT = 600;
/** Enough to measure the first request in every way, and to confirm a result. */
export const LOWEST_LIMIT = 150;
const ENOUGH_FAULTS = 5;

export interface Shrunk {
  started: string;
  path: string;
  /** `null` where the fault did not come again. */
  request: string | null;
  bytes: { before: number; after: number };
  /** How often the request that it began with had the fault. */
  before: Count;
  /** From fresh trials of the result; `null` if it was stopped before them. */
  after: Count | null;
  trials: number;
  end: 'done' | 'limit' | 'cancelled' | 'failed' | 'not-reproduced';
  caveats: string[];
  /** Why it failed. */
  problem?: string;
}

/** A request, and how its trials are run. */
interface ShrinkInput {
  body: string;
  detailed: boolean;
  /** The same reply should come each time. */
  repeatable: boolean;
  /** It is given up if the fault has not come after this many trials. */
  patience: number;
}

/**
 * The cheapest first. With no seed the result does not hang on one machine's luck, so the turn's seed comes last.
 * Some faults show only with probabilities, the prompt or the grammar.
 */
function startsOf(turn: AnalysedTurn, finding: Finding): ShrinkInput[] {
  const { path, body } = requestOf(turn);
  const whole = without(treeOf(editJson(body, { seed: CUT, options: { seed: CUT } })), []);
  const repeatable = (asNumber(fieldsOf(body).temperature ?? turn.settings.temperature) ?? 1) <= 0;
  const earlier = turn.experiments.findLast(
    ({ kind, findingId, request }) =>
      kind === 'shrink' && findingId === finding.id && isObject(parseJson(request ?? '')),
  )?.request;
  const seed = [fieldsOf(body).seed, turn.settings.seed].find(isFixedSeed);
  const api = apiAt(path);
  const seeded =
    !repeatable && seed !== undefined && api && uncarriedFields(api, { seed }, turn.server).length === 0
      ? setFields(api, whole, { seed })
      : undefined;
  const patience = (trials: number): number => (repeatable ? 2 : trials);
  return [
    earlier === undefined ? undefined : { body: earlier, detailed: true, repeatable, patience: patience(10) },
    { body: whole, detailed: false, repeatable, patience: patience(10) },
    { body: whole, detailed: true, repeatable, patience: patience(20) },
    seeded === undefined ? undefined : { body: seeded, detailed: true, repeatable: true, patience: 2 },
  ].filter(isDefined);
}

async function measure(
  { repeatable, patience }: ShrinkInput,
  hasFault: () => Promise<boolean>,
): Promise<Count> {
  const count = { faults: 0, trials: 0 };
  for (;;) {
    if (await hasFault()) count.faults++;
    const { faults } = count;
    const trials = ++count.trials;
    if (faults === 0 && trials >= patience) return count;
    if (faults === trials && trials >= (repeatable ? 3 : 10)) return count;
    if (trials >= (faults >= ENOUGH_FAULTS ? 20 : 40)) return count;
  }
}

/** A model whose task has been cut may ramble to the end of its context. A fault of length keeps its own limit. */
function replyLimit({ outcome, tokens, text }: AnalysedTurn, body: string): JsonObject | undefined {
  const limit = Math.max(512, 2 * tokens.count, text.length);
  const hasLower = (ownLimit(fieldsOf(body)) ?? Infinity) <= limit;
  return hasLower || outcome === 'cut' || outcome === 'failed' ? undefined : { max_tokens: limit };
}

/** Once the fault has come again, cancelling or losing the server gives the best request so far. */
export async function shrinkRequest(
  turn: AnalysedTurn,
  finding: Finding,
  context: TaskContext,
  limit = DEFAULT_LIMIT,
): Promise<Shrunk> {
  const request = requestOf(turn);
  const { path, body: original } = request;
  const runner = new TrialRunner(context);
  const started = new Date().toISOString();
  const size = Buffer.byteLength(original);
  const set = replyLimit(turn, original);
  let trials = 0;
  const trial = async (
    { detailed }: ShrinkInput,
    body: string,
    doing: string,
    asItIs: boolean,
  ): Promise<boolean> => {
    context.onProgress?.(`${doing}: trial ${trials + 1} of at most ${limit}`, trials / limit);
    const result = await runner.run(
      { ...request, body },
      { finding, detailed, set: asItIs ? undefined : set },
    );
    trials++;
    // A cut that the server refuses is a bad cut, but a count needs replies.
    return (asItIs ? answered(result) : result).outcome === 'fault';
  };

  for (const start of startsOf(turn, finding)) {
    const doing = `Running the request of ${plural(Buffer.byteLength(start.body), 'byte')}`;
    const before = await measure(start, () => trial(start, start.body, doing, true));
    if (before.faults === 0) continue;
    const search: ShrinkSearch = new ShrinkSearch(start.body, {
      needed: finding,
      first: before,
      steady: start.repeatable && before.faults === before.trials,
      limit: limit - trials,
      hasFault: (body, stage) => {
        const bytes = plural(Buffer.byteLength(search.best), 'byte');
        return trial(start, body, stage ? `Cutting ${stage} from ${bytes}` : `Confirming ${bytes}`, !stage);
      },
    });
    const ending = await search.run().then(
      () => ({ end: search.reachedLimit ? 'limit' : 'done' }) as const,
      (error: unknown) => {
        if (context.signal.aborted) return { end: 'cancelled' } as const;
        if (error instanceof Failure) return { end: 'failed', problem: errorMessage(error) } as const;
        throw error;
      },
    );
    const bytes = { before: size, after: Buffer.byteLength(search.best) };
    const after = search.confirmed ?? null;
    return {
      started,
      path,
      request: search.best,
      bytes,
      before,
      after,
      trials,
      caveats: caveatsOf(runner.history),
      ...ending,
    };
  }
  return {
    started,
    path,
    request: null,
    bytes: { before: size, after: size },
    before: { faults: 0, trials },
    after: null,
    trials,
    caveats: caveatsOf(runner.history),
    end: 'not-reproduced',
  };
}

function summaryOf({ bytes, before, after, trials, end, problem = '' }: Shrunk): string {
  if (end === 'not-reproduced')
    return `The fault did not come again in ${plural(trials, 'trial')}, so nothing was cut.`;
  const endings = {
    done: '',
    limit: ' It reached its limit of trials; shrink again to go on from here.',
    cancelled: ' It was cancelled; shrink again to go on from here.',
    failed: ` ${problem} Shrink again to go on from here.`,
  };
  const rate = after
    ? `The result had the fault in ${after.faults} of ${after.trials} fresh trials, against ${before.faults} of ${before.trials} at the start.`
    : 'The result is the best so far, and was not confirmed.';
  return `Cut from ${plural(bytes.before, 'byte')} to ${plural(bytes.after, 'byte')} in ${plural(trials, 'trial')}. ${rate}${endings[end]}`;
}

/** Only its `request` holds any of the conversation. */
export function shrinkRecord(shrunk: Shrunk, finding: Finding): ExperimentRecord {
  const { started, request, before, after } = shrunk;
  const run = (label: string, count: Count): ExperimentRecord['runs'][number] => ({
    label,
    text: '',
    faulty: count.faults > 0,
    ...count,
  });
  return {
    type: 'experiment',
    kind: 'shrink',
    started,
    token: 0,
    lead: '',
    findingId: finding.id,
    runs: [run('At the start', before), ...(after ? [run('Shrunk', after)] : [])],
    summary: [summaryOf(shrunk), ...shrunk.caveats].join(' '),
    request: request ?? undefined,
  };
}
