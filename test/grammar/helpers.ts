import { GrammarTracker } from '../../src/grammar/tracker';
import type { GrammarToken } from '../../src/grammar/types';
import type { Piece } from '../../src/trace/piece';
import type { GrammarTrigger } from '../../src/trace/records';

export const END: GrammarToken = { id: 2, piece: null, endsGeneration: true };

export function token(piece: Piece | null, id: number | null = null): GrammarToken {
  return { id, piece, endsGeneration: false };
}

export function eager(text: string, generationPrompt?: string) {
  return new GrammarTracker({ text, lazy: false, triggers: [], generationPrompt });
}

export function lazy(text: string, ...triggers: GrammarTrigger[]) {
  return new GrammarTracker({ text, lazy: true, triggers });
}

/** Accepts the tokens and gives the state after each. */
export function feed(tracker: GrammarTracker, ...tokens: (string | GrammarToken)[]) {
  return tokens.map((next) => {
    tracker.accept(typeof next === 'string' ? token(next) : next);
    return tracker.position.state;
  });
}

export function matches(grammar: string, text: string) {
  const tracker = eager(grammar);
  if (tracker.problem) throw new Error(tracker.problem);
  feed(tracker, ...text);
  return tracker.position.permission(END) === 'allowed';
}
