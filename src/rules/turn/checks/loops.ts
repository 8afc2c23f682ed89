import type { TextRange } from '../../../dialects/types';

export interface Loop extends TextRange {
  period: number;
}

const STEP = 96;
const NEEDLE = 32;
const LONGEST_PERIOD = 2000;

/** Stretches in which the text repeats itself at least twice, found in linear time by looking ahead from anchors. */
export function* loopsIn(text: string): Generator<Loop> {
  let floor = 0;
  for (let anchor = 0; anchor + NEEDLE < text.length; anchor += STEP) {
    const period =
      text.slice(anchor + 1, anchor + NEEDLE + LONGEST_PERIOD).indexOf(text.slice(anchor, anchor + NEEDLE)) +
      1;
    if (period === 0) continue;
    let start = anchor;
    let end = anchor + period;
    while (start > floor && text.charCodeAt(start - 1) === text.charCodeAt(start - 1 + period)) start--;
    while (end < text.length && text.charCodeAt(end) === text.charCodeAt(end - period)) end++;
    if (end - start < 3 * period) continue;
    yield { start, end, period };
    floor = anchor = end;
  }
}
