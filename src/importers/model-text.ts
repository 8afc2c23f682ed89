/** Tells what a model wrote from text that only quotes or mentions its markers. */
import { findAttempts } from '../dialects/attempts/find';
import type { Dialect } from '../dialects/dialect';
import { DIALECTS, dialectOfText } from '../dialects/registry';
import { scanText } from '../dialects/scanner';
import type { TextRange } from '../dialects/types';
import { stringEnd } from './json/source';

/** The opening quote of a JSON string: after a key, as an array's first element, or first on an indented line. */
const STRING_START = /(?<=":\s?|":\s?\[|^\[|^[ \t]{1,80})"/gm;

/** The text with every `<` and `[` inside a JSON string, and so every marker there, blanked. */
function outsideJsonStrings(text: string): string {
  const lines = text.split('\n').map((line) => {
    let kept = '';
    let from = 0;
    STRING_START.lastIndex = 0;
    for (let match = STRING_START.exec(line); match; match = STRING_START.exec(line)) {
      const end = stringEnd(line, match.index) ?? line.length;
      kept += line.slice(from, match.index) + line.slice(match.index, end).replace(/[<[]/g, '_');
      STRING_START.lastIndex = from = end;
    }
    return kept + line.slice(from);
  });
  return lines.join('\n');
}

function framesTurn(text: string, { reasoning, endOfTurn }: Dialect): boolean {
  return (
    (reasoning.open !== '' && text.startsWith(reasoning.open)) ||
    (reasoning.close !== '' && text.includes(`${reasoning.close}\n`)) ||
    endOfTurn.some((marker) => text.endsWith(marker))
  );
}

/** It has a call, or else is framed by a family's markers. One in the middle may be just talked about. */
export function isModelText(whole: string): boolean {
  const text = outsideJsonStrings(whole).trim();
  const dialect = dialectOfText(text);
  if (DIALECTS.some((family) => framesTurn(text, family))) return true;
  if (dialect === undefined) return [...findAttempts(text, null)].some(({ sign }) => sign === 'marker');
  const { calls, spans } = scanText(dialect, text);
  return calls.length > 0 || spans[0]?.kind === 'marker' || spans.at(-1)?.kind === 'marker';
}

export function hasCall(text: string): boolean {
  const dialect = dialectOfText(text);
  return dialect !== undefined && scanText(dialect, text).calls.length > 0;
}

const MARKERS = [
  ...new Set(
    DIALECTS.flatMap(({ calls, reasoning, endOfTurn }) => [
      ...calls.openers,
      ...calls.markers,
      reasoning.open,
      reasoning.close,
      ...endOfTurn,
    ]).map((marker) => marker.trim()),
  ),
].filter((marker) => /^[<[\]].{2,}/.test(marker));
const INLINE_CODE = /(?<!`)`[^`\n]{1,200}`(?!`)/g;

/** Whether a line has a marker of any family, outside Markdown's inline code. */
export function hasMarker(line: string): boolean {
  if (!/[<[]/.test(line)) return false;
  const text = line.replace(INLINE_CODE, '');
  return MARKERS.some((marker) => text.includes(marker));
}

/** Whether it has more than the mention of a marker: the start of a call, or the frame of a turn. */
export function showsTurn(prose: string): boolean {
  const text = outsideJsonStrings(prose.replace(INLINE_CODE, '')).trim();
  return DIALECTS.some(
    (family) => family.signature.test(text) || framesTurn(`${text}\n`, family) || framesTurn(text, family),
  );
}

export function valueRanges(text: string): TextRange[] {
  const dialect = dialectOfText(text);
  return dialect ? scanText(dialect, text).calls.flatMap(({ values }) => values) : [];
}

/** Whether the text stops inside a model's call or reasoning, so that what follows is the model's too. */
export function isMidUtterance(before: string): boolean {
  const text = outsideJsonStrings(before).trimStart();
  const reasons = ({ reasoning: { open, close } }: Dialect): boolean =>
    open !== '' && text.startsWith(open) && !text.includes(close);
  if (DIALECTS.some(reasons)) return true;
  const dialect = dialectOfText(text);
  const call = dialect && scanText(dialect, text).calls.at(-1);
  if (call === undefined || call.name === '' || call.closed) return false;
  // Prose about a marker scans as a call too, but as a broken one.
  return call.problems.every(({ kind }) => kind === 'duplicate-key') && call.end >= text.trimEnd().length;
}
