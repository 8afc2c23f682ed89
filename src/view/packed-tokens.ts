/** A token table as rows of numbers, with everything that repeats stored once. */
import type { Candidate, Gap, Token, TokenDetail, TokenTable } from '../turn/types';
import type { GrammarPlace, MaskReason } from '../grammar/types';
import { lastWhere } from './bisect';
import { Failure } from '../base/failure';

type PackedWord = Pick<Token, 'id' | 'piece' | 'redacted'>;
type Status = Pick<TokenDetail, 'origin' | 'state' | 'stateInferred' | 'rank' | 'refused'>;
type CandidateWord = Omit<Candidate, 'p'>;

type PackedToken = [
  start: number,
  length: number,
  word: number,
  status: number,
  p: number | null,
  time: number | null,
  gap: number,
  place: number,
  refusal: number,
  maskedMass: number | null,
  /** Pairs of a choice and its probability. */
  candidates: number[],
];

export interface PackedTokens {
  rows: PackedToken[];
  words: PackedWord[];
  statuses: Status[];
  choices: CandidateWord[];
  gaps: Gap[];
  places: GrammarPlace[];
  refusals: MaskReason[];
}

const NONE = -1;

class Pool<T> {
  readonly items: T[] = [];
  private readonly indices = new Map<string, number>();

  add(item: T | null): number {
    if (item === null) return NONE;
    const key = JSON.stringify(item);
    const index = this.indices.get(key) ?? this.items.push(item) - 1;
    this.indices.set(key, index);
    return index;
  }
}

/** More digits than the timeline shows. */
function rounded(p: number): number {
  return Number(p.toPrecision(6));
}

export function packTokens(tokens: TokenTable): PackedTokens {
  const words = new Pool<PackedWord>();
  const statuses = new Pool<Status>();
  const choices = new Pool<CandidateWord>();
  const gaps = new Pool<Gap>();
  const places = new Pool<GrammarPlace>();
  const refusals = new Pool<MaskReason>();
  const rows = Array.from({ length: tokens.count }, (_, index): PackedToken => {
    const token = tokens.detail(index);
    const { id, piece, origin, state, stateInferred, rank, redacted, refused } = token;
    return [
      token.start,
      token.end - token.start,
      words.add({ id, piece, redacted }),
      statuses.add({ origin, state, stateInferred, rank, refused }),
      token.p === null ? null : rounded(token.p),
      token.time,
      gaps.add(token.gap),
      places.add(token.place),
      refusals.add(token.refusal),
      token.maskedMass === null ? null : rounded(token.maskedMass),
      token.candidates.flatMap(({ p, ...choice }) => [choices.add(choice), rounded(p)]),
    ];
  });
  return {
    rows,
    words: words.items,
    statuses: statuses.items,
    choices: choices.items,
    gaps: gaps.items,
    places: places.items,
    refusals: refusals.items,
  };
}

function entry<T>(items: readonly T[], index: number | undefined): T {
  const item = items[index ?? NONE];
  if (item === undefined) throw new Failure('internal', 'The data in this page is damaged.');
  return item;
}

export function unpackTokens(packed: PackedTokens): TokenTable {
  const { rows } = packed;

  function at(index: number): Token {
    const [start, length, word, status, p, time, gap] = entry(rows, index);
    const { id, piece, redacted } = entry(packed.words, word);
    const { origin, state } = entry(packed.statuses, status);
    return {
      index,
      start,
      end: start + length,
      id,
      piece,
      origin,
      state,
      p,
      time,
      gap: packed.gaps[gap] ?? null,
      ...(redacted && { redacted }),
    };
  }

  function detail(index: number): TokenDetail {
    const [, , , status, , , , place, refusal, maskedMass, pairs] = entry(rows, index);
    return {
      ...at(index),
      ...entry(packed.statuses, status),
      place: packed.places[place] ?? null,
      refusal: packed.refusals[refusal] ?? null,
      maskedMass,
      candidates: Array.from({ length: pairs.length / 2 }, (_, rank) => ({
        ...entry(packed.choices, pairs[2 * rank]),
        p: entry(pairs, 2 * rank + 1),
      })),
    };
  }

  function indexAt(offset: number): number | null {
    const index = lastWhere(rows, ([start]) => start <= offset);
    const row = rows[index];
    return row && offset < row[0] + row[1] ? index : null;
  }

  return { count: rows.length, at, detail, indexAt };
}
