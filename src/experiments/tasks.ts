/** What a user can ask of a finished trace. Each task adds its result to the file, or nothing if it fails. */
import { Failure } from '../base/failure';
import type { AnalysisOptions } from '../turn/options';
import { GrammarTracker } from '../grammar/tracker';
import type { ExperimentRecord, GrammarRecord, GrammarTrigger } from '../trace/records';
import { branch } from './branch';
import { firstProvable, prove } from './proof/prove';
import { unlessSilentOn } from './trials/silence';
import { NO_REQUEST } from '../turn/askable';
import { recover, type RecoveredCounts } from './recover';
import { AskedTurn, type TaskContext } from './asked-turn';
import { TurnFile } from './turn-file';
import type { TurnAnalysis } from '../analysis/analyse';
import { dialectById } from '../dialects/registry';

/** A `.gbnf` has no triggers. They are the turn's own, or else the dialect's openers with which the grammar can start. */
function attachedGrammar(analysis: TurnAnalysis, gbnf: string): GrammarRecord {
  const text = gbnf.replace(/^\uFEFF/, '');
  if (text.trim() === '') throw new Failure('bad-input', 'The grammar file is empty.');
  const { grammar, dialect, text: written } = analysis.result();
  const eager: GrammarRecord = { type: 'grammar', source: 'attached', text, lazy: false, triggers: [] };
  if (grammar?.text && grammar.source !== 'attached') return { ...grammar, source: 'attached', text };

  const startsWith = (piece: string): boolean =>
    new GrammarTracker(eager).position.permission({ id: null, piece, endsGeneration: false }) !== 'masked';
  const calls = dialectById(dialect)?.calls;
  const openers = [...(calls?.openers ?? []), ...(calls?.weakOpeners ?? [])].filter(startsWith);
  if (openers.length === 0 || startsWith(written.slice(0, 8))) return eager;
  return {
    ...eager,
    lazy: true,
    triggers: openers.map((value): GrammarTrigger => ({ kind: 'word', value })),
  };
}

async function onTrace<T>(
  path: string,
  context: TaskContext,
  task: (asked: AskedTurn) => Promise<T>,
): Promise<T> {
  const file = new TurnFile(path, context.analysis);
  const open = file.writableTurn();
  const result = await unlessSilentOn(open.analysis.result(), context, (watched) =>
    task(new AskedTurn(open, watched)),
  );
  context.signal.throwIfAborted();
  file.save();
  return result;
}

export function recoverTurn(path: string, context: TaskContext): Promise<RecoveredCounts> {
  return onTrace(path, context, recover);
}

/** With no ID, it takes the first finding. A proof that is stopped is saved too, so that the next can go on from it. */
export async function proveFinding(
  path: string,
  findingId: string | undefined,
  context: TaskContext,
): Promise<ExperimentRecord> {
  const file = new TurnFile(path, context.analysis);
  const open = file.writableTurn();
  const turn = open.analysis.result();
  if (turn.cannotAsk === NO_REQUEST) throw new Failure('not-possible', NO_REQUEST);
  const chosen =
    findingId === undefined ? firstProvable(turn) : turn.findings.find(({ id }) => id === findingId);
  if (chosen === undefined)
    throw new Failure(
      'not-possible',
      'The turn has no such finding to prove. One that compares two turns cannot be shown by one request.',
    );
  const { record, failure } = await prove(open, chosen, context);
  open.add(record);
  file.save();
  if (failure) throw failure;
  return record;
}

export function branchFrom(
  path: string,
  token: number,
  candidateId: number,
  context: TaskContext,
): Promise<ExperimentRecord> {
  return onTrace(path, context, (asked) => branch(asked, token, candidateId));
}

export async function attachGrammar(path: string, gbnf: string, options?: AnalysisOptions): Promise<void> {
  const file = new TurnFile(path, options);
  const open = file.writableTurn();
  const grammar = attachedGrammar(open.analysis, gbnf);
  const { problem } = new GrammarTracker(grammar);
  if (problem !== null) throw new Failure('bad-input', problem);
  open.add(grammar);
  file.save();
  return Promise.resolve();
}

export function addExperiment(path: string, experiment: ExperimentRecord): void {
  const file = new TurnFile(path);
  file.writableTurn().add(experiment);
  file.save();
}
