import type { Piece } from '../trace/piece';
import { tokenBudget, type Automaton, type StackSet } from './automaton';
import { GrammarProblem } from './budget';
import { describePlace, describeRefusal } from './place';
import { stepToken, type Cursor } from './step';
import type {
  GrammarPlace,
  GrammarPosition,
  GrammarState,
  GrammarToken,
  Refusal,
  TokenVerdict,
} from './types';

function fixedPosition(state: GrammarState, verdict: TokenVerdict): GrammarPosition {
  return { state, place: () => null, verdict: () => verdict, refusal: () => null };
}

export const NONE = fixedPosition('none', 'allowed');
export const WAITING = fixedPosition('waiting', 'allowed');
export const VIOLATED = fixedPosition('violated', 'unknown');
export const UNKNOWN = fixedPosition('unknown', 'unknown');

/** Stands at `likeliest`, but gives only the verdicts that all the `others` share. */
export function oneOf(likeliest: GrammarPosition, others: readonly GrammarPosition[]): GrammarPosition {
  if (others.length === 0) return likeliest;
  const verdict = (token: GrammarToken): TokenVerdict => {
    const own = likeliest.verdict(token);
    return others.every((other) => other.verdict(token) === own) ? own : 'unknown';
  };
  return {
    state: likeliest.state,
    place: () => likeliest.place(),
    verdict,
    refusal: (token) => (verdict(token) === 'masked' ? likeliest.refusal(token) : null),
  };
}

export interface Transition {
  verdict: TokenVerdict;
  next: MatchPosition | null | 'unknown';
  reached: StackSet;
  /** Steps, less those that the token's characters earn. `Infinity` if the token overran its budget. */
  cost: number;
}

/** What the positions of one grammar have in common. */
export interface Matcher {
  readonly automaton: Automaton;
  readonly positions: Map<string, MatchPosition>;
}

export function positionAt(matcher: Matcher, cursor: Cursor): MatchPosition {
  const key = `${cursor.set.id} ${cursor.partial.bits} ${cursor.partial.missing}`;
  const { automaton, positions } = matcher;
  return positions.get(key) ?? automaton.remember(positions, key, new MatchPosition(matcher, cursor));
}

/** The position of a grammar that is `active` or `complete`. */
export class MatchPosition implements GrammarPosition {
  readonly state: GrammarState;
  private readonly transitions = new Map<GrammarToken, Transition>();
  private described: GrammarPlace | undefined;

  constructor(
    private readonly matcher: Matcher,
    readonly cursor: Cursor,
  ) {
    this.state = cursor.set.stacks.length > 0 ? 'active' : 'complete';
  }

  place(): GrammarPlace {
    const { stacks, mayEnd } = this.cursor.set;
    return (this.described ??= describePlace(this.matcher.automaton.grammar, stacks, mayEnd));
  }

  verdict(token: GrammarToken): TokenVerdict {
    return this.transition(token).verdict;
  }

  refusal(token: GrammarToken): Refusal | null {
    const { verdict, reached } = this.transition(token);
    return verdict === 'masked'
      ? describeRefusal(this.matcher.automaton.grammar, reached.stacks, reached.mayEnd)
      : null;
  }

  transition(token: GrammarToken): Transition {
    return (
      this.transitions.get(token) ??
      this.matcher.automaton.remember(this.transitions, token, this.transitionOver(token, token.piece))
    );
  }

  transitionOver(token: GrammarToken, piece: Piece | null): Transition {
    const { matcher } = this;
    const budget = tokenBudget();
    try {
      const { verdict, next, reached } = stepToken(matcher.automaton, this.cursor, token, piece, budget);
      const position = next === null || next === 'unknown' ? next : positionAt(matcher, next);
      return { verdict, next: position, reached, cost: budget.spent };
    } catch (error) {
      if (!(error instanceof GrammarProblem)) throw error;
      matcher.automaton.noteOverrun();
      return { verdict: 'unknown', next: 'unknown', reached: this.cursor.set, cost: Infinity };
    }
  }
}
