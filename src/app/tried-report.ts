/** What a server adds to a report: a request that is seen to have the fault, with as little of the user's text as will do. */
import type { TurnAnalysis } from '../analysis/analyse';
import { Failure } from '../base/failure';
import { asNumber, asString } from '../base/json';
import { editJson } from '../base/json-edit';
import type { TaskContext } from '../experiments/asked-turn';
import { CONFIRMING_TRIALS } from '../experiments/shrink/search';
import { shrinkRecord, shrinkRequest } from '../experiments/shrink/shrink';
import { addExperiment } from '../experiments/tasks';
import { fieldsOf, requestOf } from '../experiments/trials/request';
import { TrialRunner } from '../experiments/trials/runner';
import { isAnswered, nothingLearnt, type UnansweredTrial } from '../experiments/trials/trial';
import type { Report, ReportContents } from '../report/report';
import { type ReportedRequest, reproduces, type RequestKind, type Tried } from '../report/requests';
import { savedShrink } from '../report/shrunk-request';
import { isRecordedTurn } from '../storage/captures/names';
import { isFixedSeed } from '../turn/sampler';
import { isFault } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { agentActivity } from './agent-activity';

export interface Learnt extends Pick<ReportContents, 'shrunk' | 'tried'> {
  /** Also where that gave no request. */
  wasShrunk?: boolean;
}

export interface TryingOn extends Pick<TaskContext, 'upstream' | 'signal' | 'onProgress'> {
  /** The turn's file. Only a turn of a capture is written to. */
  file?: string;
  /** Go on to the user's own text, if no other request has the fault. */
  mayShrink: boolean;
}

const RUNNING: Record<RequestKind, string> = {
  own: 'Asking for the call in Tokenscope’s own words',
  outline: 'Running the request without your text',
  shrunk: 'Running the shrunk request',
  whole: 'Running the redacted request',
};

/** A request that lacks the user's text is given up after this many trials with no fault, since there is another to try. */
function patienceFor({ kind, text }: ReportedRequest): number {
  if (kind === 'shrunk' || kind === 'whole') return CONFIRMING_TRIALS;
  const { temperature, seed } = fieldsOf(text);
  return isFixedSeed(seed) || (asNumber(temperature) ?? 1) <= 0 ? 2 : 10;
}

async function countFaults(
  request: ReportedRequest,
  turn: AnalysedTurn,
  finding: Finding,
  runner: TrialRunner,
): Promise<Tried | UnansweredTrial> {
  const own = requestOf(turn);
  // A report shortens the model's name, and a server with several models needs all of it.
  const model = asString(fieldsOf(own.body).model);
  const sent = model === undefined ? request.text : editJson(request.text, { model: JSON.stringify(model) });
  const count: Tried = { request: request.text, faults: 0, trials: 0 };
  while (count.trials < (count.faults > 0 ? CONFIRMING_TRIALS : patienceFor(request))) {
    runner.context.onProgress?.(
      `${RUNNING[request.kind]}: trial ${count.trials + 1}`,
      count.trials / CONFIRMING_TRIALS,
    );
    const trial = await runner.run({ ...own, body: sent }, { finding, detailed: true });
    if (!isAnswered(trial)) return trial;
    if (trial.outcome === 'fault') count.faults++;
    if (trial.elsewhere) count.elsewhere = true;
    count.trials++;
  }
  return count;
}

async function shrinkAndSave(
  turn: AnalysedTurn,
  finding: Finding,
  context: TaskContext,
  file: string | undefined,
): Promise<string | undefined> {
  const shrunk = await shrinkRequest(turn, finding, context);
  try {
    if (file !== undefined && isRecordedTurn(file)) addExperiment(file, shrinkRecord(shrunk, finding));
  } catch (error) {
    // A capture that is read-only, or has lost the turn, is no reason to lose the report.
    if (!(error instanceof Failure)) throw error;
  }
  // A request that is half shrunk holds more of the conversation than the user meant to post.
  context.signal.throwIfAborted();
  if (shrunk.problem !== undefined) throw new Failure('not-possible', shrunk.problem);
  return shrunk.request ?? undefined;
}

/** Gives `known` as it is where there is no request to run, or no finding that one turn can show. */
export async function tryReport(
  analysis: TurnAnalysis,
  shown: AnalysedTurn,
  options: ReportContents,
  known: Learnt,
  build: (learnt: Learnt) => Promise<Report>,
  { file, mayShrink, ...server }: TryingOn,
): Promise<Learnt> {
  const turn = analysis.result();
  const id = options.findingId ?? shown.findings.find(isFault)?.id;
  const finding = turn.findings.find((own) => own.id === id);
  // Building first also finds a bad pattern before any trial is spent.
  const { requests } = await build(known);
  if (finding === undefined || requests.length === 0) return known;

  const context = {
    ...server,
    analysis: analysis.options,
    agentIsBusy: file ? agentActivity(file) : undefined,
  };
  const learnt = { ...known, tried: [...(known.tried ?? [])] };
  const runner = new TrialRunner(context);
  const refusals: UnansweredTrial[] = [];
  const hasFault = async (request: ReportedRequest): Promise<boolean> => {
    if (request.reproduction) return reproduces(request);
    const count = await countFaults(request, turn, finding, runner);
    if ('outcome' in count) refusals.push(count);
    else learnt.tried.push(count);
    return 'faults' in count && count.faults > 0;
  };
  for (const request of requests) if (await hasFault(request)) return learnt;
  if (!mayShrink || options.full) {
    // A request that is refused stays one that was not run. If all are, the user must hear why.
    if (refusals[0] && refusals.length === requests.length) throw nothingLearnt(refusals[0]);
    return learnt;
  }

  if (!known.wasShrunk) {
    learnt.shrunk = savedShrink(turn, finding) ?? (await shrinkAndSave(turn, finding, context, file));
    learnt.wasShrunk = true;
  }
  const { shrunk } = await build(learnt);
  if (shrunk) await hasFault(shrunk);
  return learnt;
}
