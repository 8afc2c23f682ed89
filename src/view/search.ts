/** Finds text, tokens, calls and findings. Work over many turns comes in slices, so that other queries get in between. */
import type { AnalysedTurn, Token } from '../turn/types';
import type { TextRange } from '../dialects/types';
import { lastWhere } from './bisect';
import type { Spot } from './model';
import { spotAt, stepFrom, type Direction } from './playback';
import type { SearchTerm } from './search-syntax';
import { compareSpots } from './places';
import { readableResults, type TurnSource } from './turn-source';
import { isHeadlineFault } from './faults';

const SLICE_MS = 12;
const MARKED_HITS = 4000;

export interface Hit {
  from: Spot;
  /** Its last token or character. */
  to: Spot;
  /** A finding's message, or a call's tool. */
  label?: string;
  /** It lies in the result of this call, and so stands after the turn's last character. */
  result?: number;
}

export interface Seek {
  turn: number;
  /** `null` takes in the whole turn. */
  from: Spot | null;
  direction: Direction;
  /** A hit at `from` itself counts. */
  inclusive: boolean;
}

export interface Sought {
  hit: (Hit & { turn: number }) | null;
  /** The turn to go on from, where the slice ended first. */
  resume: number | null;
}

export interface TurnHits {
  total: number;
  /** How many of the turn's hits come before those listed. */
  skipped: number;
  hits: Hit[];
}

function hitOver(turn: AnalysedTurn, { start, end }: TextRange): Hit {
  return { from: spotAt(turn, start), to: spotAt(turn, Math.max(start, end - 1)) };
}

/** Where the wanted text stands, in any case. */
export function rangesOf(text: string, wanted: string): TextRange[] {
  const pattern = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'giu');
  return Array.from(text.matchAll(pattern), ({ index, 0: match }) => ({
    start: index,
    end: index + match.length,
  }));
}

function tokenHits(
  { tokens }: AnalysedTurn,
  length: number,
  fits: (token: Token, nth: number) => boolean,
): Hit[] {
  const hits: Hit[] = [];
  for (let first = 0; first + length <= tokens.count; first++) {
    let nth = 0;
    while (nth < length && fits(tokens.at(first + nth), nth)) nth++;
    if (nth < length) continue;
    hits.push({ from: { token: first, offset: null }, to: { token: first + length - 1, offset: null } });
  }
  return hits;
}

/** A finding with no place, such as a cut stream, stands at the turn's end. */
function findingHits(turn: AnalysedTurn): Hit[] {
  const hits = turn.findings.filter(isHeadlineFault).map(({ token, range, severity, message }) => {
    const end = token === null && !range ? (stepFrom(turn, null, -1) ?? spotAt(turn, 0)) : null;
    const offset = range?.start ?? null;
    const from = end ?? { token: token ?? turn.tokens.indexAt(offset ?? 0), offset };
    return { from, to: from, label: `${severity}: ${message}` };
  });
  return hits.sort((a, b) => compareSpots(a.from, b.from));
}

/** One for each result that holds the text. */
function resultHits({ text, tokens }: AnalysedTurn, results: (string | null)[], wanted: string): Hit[] {
  return results.flatMap((output, result) => {
    if (output === null || rangesOf(output, wanted).length === 0) return [];
    const from = { token: tokens.count > 0 ? tokens.count - 1 : null, offset: text.length + result };
    return { from, to: from, result };
  });
}

/** In the order of the turn. */
export function hitsIn(source: TurnSource, index: number, wanted: SearchTerm): Hit[] {
  const turn = source.turn(index);
  switch (wanted.kind) {
    case 'text':
      return [
        ...rangesOf(turn.text, wanted.text).map((range) => hitOver(turn, range)),
        ...resultHits(turn, readableResults(source, index), wanted.text),
      ];
    case 'token': {
      const spot = { token: wanted.index, offset: null };
      return wanted.index < turn.tokens.count ? [{ from: spot, to: spot }] : [];
    }
    case 'id':
      return tokenHits(turn, wanted.ids.length, ({ id }, nth) => id === wanted.ids[nth]);
    case 'below':
      return tokenHits(turn, 1, ({ p }) => p !== null && p < wanted.p);
    case 'finding':
      return findingHits(turn);
    case 'tool':
      return turn.calls
        .filter(({ name }) => name.toLowerCase().includes(wanted.name.toLowerCase()))
        .map((call) => ({ ...hitOver(turn, call.name ? call.nameRange : call), label: call.name }));
  }
}

/** `null` for a turn that cannot be read, which must not end the search. */
function hitsAt(source: TurnSource, index: number, wanted: SearchTerm): Hit[] | null {
  const summary = wanted.kind === 'finding' ? source.summary(index) : null;
  if (summary && !summary.live && !summary.findings.some(isHeadlineFault)) return [];
  try {
    return hitsIn(source, index, wanted);
  } catch {
    return null;
  }
}

/** The number of hits in each turn from `first` on, for at least one turn if there is any. */
export function countHits(source: TurnSource, wanted: SearchTerm, first: number): (number | null)[] {
  const deadline = Date.now() + SLICE_MS;
  const counts: (number | null)[] = [];
  for (let index = first; index < source.turnCount; index++) {
    counts.push(hitsAt(source, index, wanted)?.length ?? null);
    if (Date.now() > deadline) break;
  }
  return counts;
}

/** The nearest hit, up to that end of the capture. */
export function seekHit(source: TurnSource, wanted: SearchTerm, seek: Seek): Sought {
  const { from, direction, inclusive } = seek;
  const deadline = Date.now() + SLICE_MS;
  for (let turn = seek.turn; turn >= 0 && turn < source.turnCount; turn += direction) {
    if (turn !== seek.turn && Date.now() > deadline) return { hit: null, resume: turn };
    const beyond = (hit: Hit): boolean =>
      turn !== seek.turn || !from || compareSpots(hit.from, from) * direction >= (inclusive ? 0 : 1);
    const hits = hitsAt(source, turn, wanted) ?? [];
    const hit = direction > 0 ? hits.find(beyond) : hits.findLast(beyond);
    if (hit) return { hit: { ...hit, turn }, resume: null };
  }
  return { hit: null, resume: null };
}

export function hitsNear(source: TurnSource, index: number, wanted: SearchTerm, near: Spot | null): TurnHits {
  const all = hitsIn(source, index, wanted);
  const nearest = near ? lastWhere(all, ({ from }) => compareSpots(from, near) <= 0) : 0;
  const skipped = Math.max(0, Math.min(nearest - MARKED_HITS / 2, all.length - MARKED_HITS));
  return { total: all.length, skipped, hits: all.slice(skipped, skipped + MARKED_HITS) };
}
