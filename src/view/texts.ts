/** The turn's long texts, its grammar and its prompt, and the selected token's place in the grammar. */
import type { AnalysedTurn } from '../analysis/types';
import type { TextRange } from '../dialects/types';
import type { GrammarInfo, TextName } from './model';
import { GRAMMAR_ORIGINS } from './overview';

const MAX_TRIGGERS = 50;
const MAX_TRIGGER_LENGTH = 2000;

export const TEXT_NAMES: readonly TextName[] = ['grammar', 'prompt'];

export function textOf(turn: AnalysedTurn, name: TextName): string | null {
  return name === 'prompt' ? turn.prompt : (turn.grammar?.text ?? null);
}

/** The elements that could come next when the token was chosen, in the order of the text. */
export function marksOf(turn: AnalysedTurn, name: TextName, token: number | undefined): TextRange[] {
  if (name !== 'grammar' || token === undefined || token >= turn.tokens.count) return [];
  const { place, refusal } = turn.tokens.detail(token);
  return [...((place ?? refusal)?.ranges ?? [])].sort((a, b) => a.start - b.start);
}

export function describeGrammarInfo({ grammar, notes }: AnalysedTurn): GrammarInfo {
  const triggers = grammar?.triggers ?? [];
  return {
    origin: grammar && GRAMMAR_ORIGINS[grammar.source],
    empty: grammar?.text === '',
    lazy: grammar?.lazy ?? false,
    triggers: triggers
      .slice(0, MAX_TRIGGERS)
      .map(({ kind, value }) => ({ kind, value: value.slice(0, MAX_TRIGGER_LENGTH) })),
    triggerCount: triggers.length,
    notes: notes.filter(({ code }) => code.startsWith('grammar')),
  };
}
