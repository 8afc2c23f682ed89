import type { Piece } from '../trace/piece';
import { tokenBudget, type Automaton, type StackSet } from './automaton';
import { GrammarProblem } from './budget';
import { stepToken, type GrammarCursor } from './step';
import type {
  GrammarPlace,
  GrammarPosition,
  GrammarState,
  GrammarToken,
  MaskReason,
  Permission,
  GrammarRange,
} from './types';
import type { Grammar, ParsedRule } from './rules';
import type { RulePath, Stack } from './stacks';

function sharedPath(first: RulePath, second: RulePath): RulePath {
  let shared = first;
  let [left, right] = [first, second];
  while (left !== right && (left.outer || right.outer)) {
    const [leftDepth, rightDepth] = [left.depth, right.depth];
    if (leftDepth > rightDepth || (leftDepth === rightDepth && left.rule !== right.rule))
      shared = left.outer ?? left;
    if (leftDepth >= rightDepth) left = left.outer ?? left;
    if (rightDepth >= leftDepth) right = right.outer ?? right;
  }
  return shared;
}

/** Where the stacks stand in different rules, the path stops at the innermost rule that holds them all. */
function sharedRules(grammar: Grammar, stacks: readonly Stack[]): ParsedRule[] {
  if (stacks.length === 0) return [grammar.root];
  const rules: ParsedRule[] = [];
  let path: RulePath | null = stacks.map((stack) => stack.path).reduce(sharedPath);
  for (; path; path = path.outer) rules.push(path.rule);
  return rules.reverse();
}

function describePlace(grammar: Grammar, stacks: readonly Stack[], mayEnd: boolean): GrammarPlace {
  const byStart = new Map<number, GrammarRange>();
  for (const { element } of stacks)
    byStart.set(element.item.start, { start: element.item.start, end: element.item.end });
  const ranges = [...byStart.values()];
  const expected = [...new Set(ranges.map(({ start, end }) => grammar.text.slice(start, end)))];
  if (mayEnd) expected.push('end of generation');
  return { rulePath: sharedRules(grammar, stacks).map((rule) => rule.name), expected, ranges };
}

function onlyCharacter(stacks: readonly Stack[]): string | undefined {
  const codes = new Set(
    stacks.flatMap(({ element: { item } }) =>
      item.kind === 'char' && !item.negated ? item.ranges.flat() : [-1],
    ),
  );
  const [code = -1] = codes;
  return codes.size === 1 && code >= 0 && code <= 0x10ffff ? String.fromCodePoint(code) : undefined;
}

function describeRefusal(grammar: Grammar, stacks: readonly Stack[], mayEnd: boolean): MaskReason {
  const { name, definition } = sharedRules(grammar, stacks).at(-1) ?? grammar.root;
  return {
    ...describePlace(grammar, stacks, mayEnd),
    rule: name,
    definition,
    onlyCharacter: mayEnd ? undefined : onlyCharacter(stacks),
  };
}

function fixedPosition(state: GrammarState, permission: Permission): GrammarPosition {
  return { state, place: () => null, permission: () => permission, refusal: () => null };
}

export const NONE = fixedPosition('none', 'allowed');
export const WAITING = fixedPosition('waiting', 'allowed');
export const VIOLATED = fixedPosition('violated', 'unknown');
export const UNKNOWN = fixedPosition('unknown', 'unknown');

/** Stands at `likeliest`, but gives only the verdicts that all the `others` share. */
export function oneOf(likeliest: GrammarPosition, others: readonly GrammarPosition[]): GrammarPosition {
  if (others.length === 0) return likeliest;
  const permission = (token: GrammarToken): Permission => {
    const own = likeliest.permission(token);
    return others.every((other) => other.permission(token) === own) ? own : 'unknown';
  };
  return {
    state: likeliest.state,
    place: () => likeliest.place(),
    permission,
    refusal: (token) => (permission(token) === 'masked' ? likeliest.refusal(token) : null),
  };
}

export interface Transition {
  permission: Permission;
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

export function positionAt(matcher: Matcher, cursor: GrammarCursor): MatchPosition {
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
    readonly cursor: GrammarCursor,
  ) {
    this.state = cursor.set.stacks.length > 0 ? 'active' : 'complete';
  }

  place(): GrammarPlace {
    const { stacks, mayEnd } = this.cursor.set;
    return (this.described ??= describePlace(this.matcher.automaton.grammar, stacks, mayEnd));
  }

  permission(token: GrammarToken): Permission {
    return this.transition(token).permission;
  }

  refusal(token: GrammarToken): MaskReason | null {
    const { permission, reached } = this.transition(token);
    return permission === 'masked'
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
      const { permission, next, reached } = stepToken(matcher.automaton, this.cursor, token, piece, budget);
      const position = next === null || next === 'unknown' ? next : positionAt(matcher, next);
      return { permission, next: position, reached, cost: budget.spent };
    } catch (error) {
      if (!(error instanceof GrammarProblem)) throw error;
      matcher.automaton.noteOverrun();
      return { permission: 'unknown', next: 'unknown', reached: this.cursor.set, cost: Infinity };
    }
  }
}
