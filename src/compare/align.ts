import { diffArrays } from 'diff';
import { sharedEnds } from '../base/shared-ends';
import type { Hunk, Pair } from './types';

const UNIT = /<[|｜][^<>\s]{1,40}>|[\p{L}\p{N}_]+|[^]/gu;
/** The cost of aligning grows with the square of this. */
const MAX_EDITS = 1500;
const MAX_ALIGNED = 100_000;
const MAX_HUNKS = 300;
const KEPT = { same: 200, different: 2000 };

function shortened(text: string, kept: number): string {
  if (text.length <= 2 * kept + 40) return text;
  const omitted = (text.length - 2 * kept).toLocaleString('en-US');
  return `${text.slice(0, kept)} … ${omitted} characters … ${text.slice(-kept)}`.toWellFormed();
}

function middleHunks(a: string[], b: string[]): Hunk[] {
  const changes =
    a.length + b.length > MAX_ALIGNED ? undefined : diffArrays(a, b, { maxEditLength: MAX_EDITS });
  if (changes === undefined) return [{ same: false, a: a.join(''), b: b.join('') }];
  return changes.map(({ added, removed, value }) => ({
    same: !added && !removed,
    a: added ? '' : value.join(''),
    b: removed ? '' : value.join(''),
  }));
}

/** Aligns by words, whatever the tokens. Long stretches are shortened, and texts too unlike to align are one hunk. */
export function alignTexts(texts: Pair<string>): Hunk[] {
  const a = texts.a.match(UNIT) ?? [];
  const b = texts.b.match(UNIT) ?? [];
  const { head, tail } = sharedEnds(a, b);
  const shared = (units: string[]): Hunk => ({ same: true, a: units.join(''), b: units.join('') });
  const all = [
    shared(a.slice(0, head)),
    ...middleHunks(a.slice(head, a.length - tail), b.slice(head, b.length - tail)),
    shared(a.slice(a.length - tail)),
  ];

  const hunks: Hunk[] = [];
  for (const hunk of all.filter(({ a, b }) => a + b !== '')) {
    const last = hunks.at(-1);
    if (last && (last.same === hunk.same || hunks.length >= MAX_HUNKS))
      Object.assign(last, { same: last.same && hunk.same, a: last.a + hunk.a, b: last.b + hunk.b });
    else hunks.push(hunk);
  }
  return hunks.map(({ same, a, b }) => ({
    same,
    a: shortened(a, KEPT[same ? 'same' : 'different']),
    b: shortened(b, KEPT[same ? 'same' : 'different']),
  }));
}
