import { Failure } from '../base/failure';
import type { TurnAnalysis } from '../analysis/analyse';
import { dialectById } from '../dialects/registry';
import { GrammarTracker } from '../grammar/tracker';
import type { GrammarRecord, GrammarTrigger } from '../trace/records';

/** A `.gbnf` has no triggers. They are the turn's own, or else the dialect's openers with which the grammar can start. */
export function attachedGrammar(analysis: TurnAnalysis, gbnf: string): GrammarRecord {
  const text = gbnf.replace(/^\uFEFF/, '');
  if (text.trim() === '') throw new Failure('bad-input', 'The grammar file is empty.');
  const { grammar, dialect, text: written } = analysis.result();
  const eager: GrammarRecord = { type: 'grammar', source: 'attached', text, lazy: false, triggers: [] };
  if (grammar?.text && grammar.source !== 'attached') return { ...grammar, source: 'attached', text };

  const startsWith = (piece: string): boolean =>
    new GrammarTracker(eager).position.verdict({ id: null, piece, endsGeneration: false }) !== 'masked';
  const calls = dialectById(dialect)?.calls;
  const openers = [...(calls?.openers ?? []), ...(calls?.weakOpeners ?? [])].filter(startsWith);
  if (openers.length === 0 || startsWith(written.slice(0, 8))) return eager;
  return {
    ...eager,
    lazy: true,
    triggers: openers.map((value): GrammarTrigger => ({ kind: 'word', value })),
  };
}
