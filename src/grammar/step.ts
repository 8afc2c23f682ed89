/**
 * What one token does to a set of stacks. llama.cpp masks and accepts by slightly different rules; both are here.
 * A token whose text is empty or begins with NUL is masked, and text after a later NUL is ignored. A token may end inside
 * a character if some completion of it is allowed. The end of generation is allowed only where the grammar may end.
 */
import type { Piece } from '../trace/piece';
import type { Automaton, StackSet } from './automaton';
import type { Budget } from './budget';
import type { TokenTerminal } from './rules';
import type { Stack } from './stacks';
import type { GrammarToken, Permission } from './types';
import { decodePiece, matchesPartial, NO_PARTIAL, type PartialChar } from './utf8';

export interface GrammarCursor {
  readonly set: StackSet;
  readonly partial: PartialChar;
}

export interface StepResult {
  permission: Permission;
  /** `null` if no stack survives the token, and `unknown` if it cannot be told which do. */
  next: GrammarCursor | null | 'unknown';
  /** Where the last character that was tried stood. */
  reached: StackSet;
}

/** `undefined` if the token lacks what the terminal goes by. */
function matchesToken(terminal: TokenTerminal, token: GrammarToken): boolean | undefined {
  const actual = typeof terminal.token === 'number' ? token.id : token.piece;
  return actual === null ? undefined : (actual === terminal.token) !== terminal.negated;
}

function tryTerminals(
  set: StackSet,
  token: GrammarToken,
  budget: Budget,
): { matched: Stack[]; unsure: boolean } {
  budget.spend(set.tokenStacks.length);
  const results = set.tokenStacks.map(({ terminal }) => matchesToken(terminal, token));
  const matched = set.tokenStacks.filter((_, index) => results[index]).map(({ stack }) => stack);
  return { matched, unsure: results.includes(undefined) };
}

function stepById(
  automaton: Automaton,
  { set }: GrammarCursor,
  token: GrammarToken,
  budget: Budget,
): StepResult {
  const { matched, unsure } = tryTerminals(set, token, budget);
  if (unsure || set.stacks.length > set.tokenStacks.length) {
    return { permission: matched.length > 0 ? 'allowed' : 'unknown', next: 'unknown', reached: set };
  }
  const after = automaton.setOf(
    matched.map((stack) => automaton.table.advance(stack)),
    budget,
  );
  if (after) return { permission: 'allowed', next: { set: after, partial: NO_PARTIAL }, reached: set };
  // A token without text may be an end of generation that nobody has named.
  return { permission: set.mayEnd ? 'unknown' : 'masked', next: 'unknown', reached: set };
}

/** `piece` is less than the token's own where a trigger begins inside the token. */
export function stepToken(
  automaton: Automaton,
  from: GrammarCursor,
  token: GrammarToken,
  piece: Piece | null,
  budget: Budget,
): StepResult {
  let reached = from.set;
  if (token.endsGeneration) {
    const ended = reached.mayEnd ? automaton.setOf([null], budget) : null;
    return {
      permission: ended ? 'allowed' : 'masked',
      next: ended && { set: ended, partial: NO_PARTIAL },
      reached,
    };
  }
  if (piece === null) return stepById(automaton, from, token, budget);
  const decoded = decodePiece(piece, from.partial);
  // Such a piece is always masked, yet a trigger can replay it, and it then counts as no text.
  const unreadable = !decoded || piece.length === 0 || piece[0] === 0 || piece[0] === '\0';
  const { codes, partial } = decoded ?? { codes: [], partial: NO_PARTIAL };

  let set: StackSet | null = from.set;
  let allowed = false;
  let unsure = false;
  for (const code of codes) {
    if (set.tokenStacks.length > 0) {
      // The mask tries a token terminal even in the middle of a token, though accepting does not.
      const terminals = tryTerminals(set, token, budget);
      allowed ||= terminals.matched.length > 0;
      unsure ||= terminals.unsure;
    }
    reached = set;
    set = automaton.move(set, code, budget);
    if (!set) break;
  }
  if (set) {
    reached = set;
    allowed ||=
      partial.missing === 0 ||
      set.stacks.some(({ element: { item } }) => item.kind === 'char' && matchesPartial(item, partial));
  }
  const permission = unreadable ? 'masked' : allowed ? 'allowed' : unsure ? 'unknown' : 'masked';

  const whole = tryTerminals(from.set, token, budget);
  if (whole.unsure) return { permission, next: 'unknown', reached };
  if (codes.length === 0) {
    set = automaton.setOf(
      from.set.stacks.filter(({ element }) => element.item.kind === 'char'),
      budget,
    );
  }
  if (whole.matched.length > 0) {
    const seeds = whole.matched.map((stack) => automaton.table.advance(stack));
    set = automaton.setOf(seeds.concat(set?.stacks ?? [], set?.mayEnd ? [null] : []), budget);
  }
  return { permission, next: set && { set, partial }, reached };
}
