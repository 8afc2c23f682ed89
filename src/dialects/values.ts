import type { ArgumentPath, ArgumentValue } from './types';

/** Where the character at `offset` of a value's decoded text stands in the raw text. */
export function rawOffset(value: ArgumentValue, offset: number): number {
  let raw = value.start + offset;
  for (let at = 0; at < value.escapes.length; at += 2) {
    const decoded = value.escapes[at] ?? 0;
    if (decoded > offset) break;
    raw = (value.escapes[at + 1] ?? 0) + offset - decoded;
  }
  return Math.min(raw, value.end);
}

/** The character of a value's decoded text whose spelling holds the offset `raw` of the raw text. */
export function textOffset(value: ArgumentValue, raw: number): number {
  let [low, high] = [0, value.text.length];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (rawOffset(value, middle) <= raw) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Such as `edits[0].path`. */
export function pathLabel(path: ArgumentPath): string {
  if (path.length === 0) return 'arguments';
  return path
    .map((step, at) => (typeof step === 'number' ? `[${step}]` : at === 0 ? step : `.${step}`))
    .join('');
}

export function moveValue(value: ArgumentValue, by: number): void {
  value.start += by;
  value.end += by;
  value.escapes = value.escapes.map((offset, at) => (at % 2 === 1 ? offset + by : offset));
}
