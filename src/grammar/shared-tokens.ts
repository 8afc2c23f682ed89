import { samePiece } from '../trace/piece';
import type { GrammarToken } from './types';

const KEPT_TOKENS = 200_000;
const byId = new Map<number, GrammarToken>();

/** One object for a token in every turn, so that what a grammar has learnt about it carries over. */
export function sharedToken(token: GrammarToken): GrammarToken {
  if (token.id === null) return token;
  const known = byId.get(token.id);
  if (known?.endsGeneration === token.endsGeneration && samePiece(known.piece, token.piece)) return known;
  if (byId.size >= KEPT_TOKENS) byId.clear();
  byId.set(token.id, token);
  return token;
}
