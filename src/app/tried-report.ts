/** What a server adds to a report: a shrunk request, and how often the report's own request has the fault. */
import type { TurnAnalysis } from '../analysis/analyse';
import { Failure } from '../base/failure';
import type { TaskContext } from '../experiments/asked-turn';
import { CONFIRMING_TRIALS } from '../experiments/shrink/search';
import { shrinkRecord, shrinkRequest } from '../experiments/shrink/shrink';
import { addExperiment } from '../experiments/tasks';
import { judge } from '../experiments/trials/judge';
import { requestOf } from '../experiments/trials/request';
import { TrialRunner } from '../experiments/trials/runner';
import type { Report, ReportOptions } from '../report/report';
import { isRecordedTurn } from '../storage/captures/names';
import { isFault } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { agentActivity } from './agent-activity';

export interface Learnt extends Pick<ReportOptions, 'shrunk' | 'tried'> {
  /** Also where that gave no request. */
  wasShrunk?: boolean;
}

export interface TryingOn extends Pick<TaskContext, 'upstream' | 'signal' | 'onProgress'> {
  /** The turn's file. Only a turn of a capture is written to. */
  file?: string;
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
  options: ReportOptions,
  known: Learnt,
  build: (learnt: Learnt) => Promise<Report>,
  { file, ...server }: TryingOn,
): Promise<Learnt> {
  const requestIn = ({ files }: Report): string | undefined =>
    files.find(({ name }) => name === 'request.json')?.text;
  const turn = analysis.result();
  const id = options.findingId ?? shown.findings.find(isFault)?.id;
  const finding = turn.findings.find((own) => own.id === id);
  // Building first also finds a bad pattern before any trial is spent.
  if (finding === undefined || requestIn(await build(known)) === undefined) return known;

  const context = {
    ...server,
    analysis: analysis.options,
    agentIsBusy: file ? agentActivity(file) : undefined,
  };
  const learnt =
    options.full || known.wasShrunk
      ? known
      : { shrunk: await shrinkAndSave(turn, finding, context, file), wasShrunk: true };
  const request = requestIn(await build(learnt));
  if (request === undefined || request === known.tried?.request) return { ...known, ...learnt };

  const runner = new TrialRunner(context);
  const tried = { request, faults: 0, trials: CONFIRMING_TRIALS };
  for (let done = 0; done < tried.trials; done++) {
    server.onProgress?.(
      `Running the redacted request: trial ${done + 1} of ${tried.trials}`,
      done / tried.trials,
    );
    const reply = await runner.run({ path: requestOf(turn).path, body: request }, { detailed: true });
    if (judge(finding, reply) === 'faulty') tried.faults++;
  }
  return { ...learnt, tried };
}
