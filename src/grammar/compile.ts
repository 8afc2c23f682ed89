/** An agent sends the same tools with every turn, so the last few grammars are kept with all that they have learnt. */
import { LRUCache } from 'lru-cache';
import { Automaton, tokenBudget } from './automaton';
import { GrammarProblem } from './budget';
import { parseGrammar } from './parser';
import { positionAt, type MatchPosition } from './position';
import { NO_PARTIAL } from './utf8';

interface Compiled {
  automaton: Automaton;
  start: MatchPosition;
}

const recent = new LRUCache<string, Compiled | GrammarProblem>({ max: 4 });

function compile(text: string): Compiled | GrammarProblem {
  try {
    const automaton = new Automaton(parseGrammar(text));
    const set = automaton.setOf(automaton.table.start(automaton.grammar.root), tokenBudget());
    if (!set) return new GrammarProblem('The grammar matches no text at all.');
    return {
      automaton,
      start: positionAt({ automaton, positions: new Map() }, { set, partial: NO_PARTIAL }),
    };
  } catch (error) {
    if (error instanceof GrammarProblem) return error;
    throw error;
  }
}

/** Throws a `GrammarProblem` for a grammar that cannot be followed. */
export function startOf(text: string): MatchPosition {
  const kept = recent.get(text);
  const compiled =
    kept instanceof GrammarProblem || kept?.automaton.exhausted === false ? kept : compile(text);
  recent.set(text, compiled);
  if (compiled instanceof GrammarProblem) throw compiled;
  return compiled.start;
}
