import type { TokenDetail } from '../turn/types';
import type { TokenRecord } from '../trace/records';
import type { FoundToken } from './gap-search';

const KEPT_CANDIDATES = 10;

export function foundRecord(
  index: number,
  { id, piece, options }: Pick<FoundToken, 'id' | 'piece' | 'options'>,
): TokenRecord {
  const logprob = options.find((option) => option.id === id)?.logprob;
  const candidates = options.slice(0, KEPT_CANDIDATES);
  return { type: 'token', index, origin: 'recovered', id, piece: piece ?? undefined, logprob, candidates };
}

function logOf(p: number): number {
  return Math.log(Math.max(p, Number.MIN_VALUE));
}

/** An observed token again, for another position or with another piece. */
export function observedRecord(index: number, token: TokenDetail): TokenRecord {
  return {
    type: 'token',
    index,
    origin: 'observed',
    id: token.id ?? undefined,
    piece: token.piece ?? undefined,
    logprob: token.p === null ? undefined : logOf(token.p),
    candidates: token.candidates.map(({ id, piece, p }) => ({
      id: id ?? undefined,
      piece: piece ?? '',
      logprob: logOf(p),
    })),
  };
}
