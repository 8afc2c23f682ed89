/** The turn's long texts, and what is marked in each. */
import type { AnalysedTurn } from '../turn/types';
import type { GrammarInfo, TextName } from './model';
import type { GrammarSource } from '../trace/records';
import { parsedSide, rawMarks } from './sides';
import type { Mark } from './text-rows';

export const GRAMMAR_ORIGINS: Record<GrammarSource, string> = {
  'earlier-turn': 'an earlier turn',
  request: 'the request',
  log: 'the log',
  slots: '/slots',
  verbose: '__verbose',
  attached: 'an attached file',
};

const MAX_TRIGGERS = 50;
const MAX_TRIGGER_LENGTH = 2000;

export const TEXT_NAMES: readonly TextName[] = ['grammar', 'prompt', 'raw', 'parsed'];

export function textOf(turn: AnalysedTurn, name: TextName): string | null {
  if (name === 'raw') return turn.text;
  if (name === 'parsed') return parsedSide(turn).text;
  return name === 'prompt' ? turn.prompt : (turn.grammar?.text ?? null);
}

/** In a grammar, the elements that could come next when the token was chosen, in the order of the text. */
export function marksOf(turn: AnalysedTurn, name: TextName, token: number | null): Mark[] {
  if (name === 'raw') return rawMarks(turn);
  if (name === 'parsed') return parsedSide(turn).marks;
  if (name !== 'grammar' || token === null || token >= turn.tokens.count) return [];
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
