/** What a user can ask of a finished trace. Each task adds its result to the file, or nothing if it fails. */
import { Failure } from '../base/failure';
import type { AnalysisOptions } from '../turn/options';
import { GrammarTracker } from '../grammar/tracker';
import type { ExperimentRecord, GrammarRecord, GrammarTrigger } from '../trace/records';
import { branch } from './branch';
import { firstProvable, prove } from './prove';
import { proveByText } from './prove-by-text';
import { capabilitiesOf } from '../trace/capabilities';
import { recover, type Recovery } from './recover';
import { AskedTurn, type TaskContext } from './asked-turn';
import { type OpenTurn, TurnFile } from './turn-file';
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
  task: (open: OpenTurn) => Promise<T>,
): Promise<T> {
  const file = new TurnFile(path, context.analysis);
  const result = await task(file.writableTurn());
  context.signal.throwIfAborted();
  file.save();
  return result;
}

export function recoverTurn(path: string, context: TaskContext): Promise<Recovery> {
  return onTrace(path, context, (open) => recover(new AskedTurn(open, context)));
}

/** With no ID, it takes the first finding. */
export function proveFinding(
  path: string,
  findingId: string | undefined,
  context: TaskContext,
): Promise<ExperimentRecord> {
  return onTrace(path, context, (open) => {
    const turn = open.analysis.result();
    const finding =
      findingId === undefined ? firstProvable(turn) : turn.findings.find(({ id }) => id === findingId);
    if (finding === undefined)
      throw new Failure('not-possible', turn.cannotAsk ?? 'The turn has no such finding to prove.');
    return capabilitiesOf(turn.server).has('continues-text')
      ? proveByText(open, finding, context)
      : prove(new AskedTurn(open, context), finding);
  });
}

export function branchFrom(
  path: string,
  token: number,
  candidateId: number,
  context: TaskContext,
): Promise<ExperimentRecord> {
  return onTrace(path, context, (open) => branch(new AskedTurn(open, context), token, candidateId));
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
