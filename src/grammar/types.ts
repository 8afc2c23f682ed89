import type { Piece } from '../trace/piece';

export type GrammarState = 'waiting' | 'active' | 'complete' | 'violated' | 'none' | 'unknown';

/** A token as the grammar sees it. Callers reuse one object per token, so it can key a cache. */
export interface GrammarToken {
  readonly id: number | null;
  /** `null` where the text is not known, as for a control token among the candidates. */
  readonly piece: Piece | null;
  readonly endsGeneration: boolean;
}

export type Permission = 'allowed' | 'masked' | 'unknown';

/** An element of the grammar's text, in UTF-16 offsets. */
export interface GrammarRange {
  start: number;
  end: number;
}

/** Where the matcher stands between two tokens. */
export interface GrammarPlace {
  /** Named rules, from `root` inwards. */
  rulePath: string[];
  /** What may come next, as the grammar spells it: `"\""`, `[0-9]`, or `end of generation`. */
  expected: string[];
  /** The elements that `expected` stands for. */
  ranges: GrammarRange[];
}

/** Why a token is masked: the first of its characters that nothing allows, and what stood there. */
export interface MaskReason extends GrammarPlace {
  /** The innermost named rule that refused it. */
  rule: string;
  /** That rule's line in the grammar. */
  definition: string;
  /** Where just one character fits. `expected` gives the whole literal, which hides how far it had come. */
  onlyCharacter?: string;
}

/** Immutable and shared between tokens, so that a million tokens cost a million references. */
export interface GrammarPosition {
  readonly state: GrammarState;
  /** `null` unless the grammar is `active` or `complete`. */
  place(): GrammarPlace | null;
  /** Always `allowed` while `waiting`, and `unknown` once `violated` or `unknown`. */
  permission(token: GrammarToken): Permission;
  refusal(token: GrammarToken): MaskReason | null;
}
