/**
 * Takes raw model text out of a paste. A model can write fences, quotes and indentation itself, so a wrapping
 * comes off only where it goes around all of the model's markers.
 */
import type { Line } from '../importer';
import { hasMarker, isMidUtterance, isModelText, showsTurn, valueRanges } from '../model-text';
import { FencedBlock, fenceOf } from './fences';
import { isWrappedIn, unwrap, wrappingOf, type Wrapping } from './prefixes';
import { ESCAPE_CODE, withoutCodes } from './terminal';

export interface PastedText {
  text: string;
  /** What was changed or kept where the paste could mean either. */
  doubts: string[];
}

/** Each look at a fence reads the text before it. */
const MAX_FENCE_CHECKS = 200;
const LONE_MARKER = /^\s*<[^<>]+>\s*$/;
const MARKUP_LINE =
  /^\s*(?=<)(?:<\/?(?:details|pre|code)\b[^>]*>\s*){0,4}(?:<summary>.{0,300}<\/summary>\s*)?$/;

const join = (lines: readonly Line[]): string => lines.map(({ text, ending }) => text + ending).join('');
const isBlank = ({ text }: Line): boolean => text.trim() === '';

function withoutLastEnding(lines: Line[]): Line[] {
  return lines.map((line, at) => (at === lines.length - 1 ? { ...line, ending: '' } : line));
}

/** Codes that stand only in values are the model's. */
function withoutColours(lines: Line[], doubts: string[]): Line[] {
  const text = join(lines);
  const codes = [...text.matchAll(ESCAPE_CODE)];
  if (codes.length === 0) return lines;
  const values = valueRanges(text);
  if (!codes.every(({ index }) => values.some(({ start, end }) => start <= index && index < end)))
    return lines.map((line) => ({ ...line, text: withoutCodes(line.text) }));
  doubts.push("An argument holds terminal colour codes. They were kept, since they may be the model's own.");
  return lines;
}

function withUnixEndings(lines: Line[], doubts: string[]): Line[] {
  const crlf = lines.filter(({ ending }) => ending === '\r\n');
  // A model may write CRLF in a file's content, but not between its markers.
  const isSaved =
    crlf.some(({ text }) => LONE_MARKER.test(text) && hasMarker(text)) ||
    lines.every(({ ending }) => ending !== '\n');
  if (crlf.length === 0 || !isSaved) return lines;
  const unix = lines.map((line) => ({ ...line, ending: line.ending && '\n' }));
  const text = join(unix);
  if (valueRanges(text).some(({ start, end }) => text.slice(start, end).includes('\n')))
    doubts.push('The text was saved with CRLF, so line breaks inside arguments were read as LF too.');
  return unix;
}

/** A terminal pads the lines that are copied from it. */
function withoutPadding(lines: Line[], doubts: string[]): Line[] {
  const full = lines.filter((line) => line.ending !== '' && !isBlank(line));
  if (
    full.length < 2 ||
    !full.every(({ text }) => text.endsWith(' ')) ||
    !full.some(({ text }) => LONE_MARKER.test(text))
  )
    return lines;
  doubts.push(
    'Every line ends in spaces, which were dropped. Any that the model wrote there went with them.',
  );
  return lines.map((line) => ({ ...line, text: line.text.trimEnd() }));
}

/** The run of lines that are wrapped like the first marker's, if it has all the markers. */
function wrappedRun(lines: Line[], marked: number[], wrapping: Wrapping): Line[] | undefined {
  const [first = 0] = marked;
  if (wrapping.length === 0 || (wrapping[0] === ' ' && marked.length < 2)) return undefined;
  const breaks = (line: Line): boolean => !isWrappedIn(line.text, wrapping);
  const from = lines.findLastIndex((line, at) => at < first && breaks(line)) + 1;
  const after = lines.findIndex((line, at) => at > first && breaks(line));
  const to = after === -1 ? lines.length : after;
  if (to <= (marked.at(-1) ?? 0)) return undefined;
  const run = lines.slice(from, to).map((line) => ({ ...line, text: unwrap(line.text, wrapping) }));
  // An open call goes on in the lines that are not wrapped.
  if (after !== -1 && !isBlank(run.at(-1) as Line) && isMidUtterance(join(run))) return undefined;
  if (from === 0 && after === -1) return run;
  const start = from === 0 ? 0 : run.findIndex((line) => !isBlank(line));
  return withoutLastEnding(run.slice(start, run.findLastIndex((line) => !isBlank(line)) + 1));
}

function withoutWrapping(lines: Line[]): Line[] {
  const marked = lines.flatMap(({ text }, at) => (hasMarker(text) ? [at] : []));
  const [first = lines.findIndex((line) => !isBlank(line)), second] = marked;
  if (first === -1) return lines;
  const wrapping = wrappingOf(lines[first]?.text ?? '');
  for (let layers = wrapping.length; layers > 0; layers--) {
    const run = wrappedRun(lines, marked.length > 0 ? marked : [first], wrapping.slice(0, layers));
    if (run) return run;
  }
  // A selection often starts after the first line's prefix.
  const [top, ...rest] = lines;
  if (first !== 0 || !top || second === undefined || wrapping.length > 0) return lines;
  const inner = wrappingOf(lines[marked.at(-1) ?? 0]?.text ?? '');
  const safe = LONE_MARKER.test(top.text) || valueRanges(top.text).every(({ end }) => end < top.text.length);

  if (!safe || inner.length === 0 || !rest.every(({ text }) => isWrappedIn(text, inner))) return lines;
  return [top, ...rest.map((line) => ({ ...line, text: unwrap(line.text, inner) }))];
}

/** The fenced blocks of model text, unless the text around them is a model's too. */
function fencedTexts(lines: Line[]): Line[][] {
  const blocks: Line[][] = [];
  const outside: Line[] = [];
  let checks = MAX_FENCE_CHECKS;
  for (let at = 0; at < lines.length; at++) {
    const opener = fenceOf(lines[at]?.text ?? '');
    if (!opener) {
      outside.push(lines[at] as Line);
      continue;
    }
    const block = new FencedBlock(opener);
    const content = (to: number): Line[] =>
      withoutWrapping(
        lines.slice(at + 1, to).map((line) => ({ ...line, text: unwrap(line.text, opener.wrapping) })),
      );
    // A fence inside a call is the model's, unless no later one ends the block: then the call is cut off.
    let firstCloser: number | undefined;
    let end = at + 1;
    for (; end < lines.length; end++) {
      if (!block.closesAt(lines[end]?.text ?? '')) continue;
      firstCloser ??= end;
      if (checks-- <= 0 || !isMidUtterance(join(content(end)))) break;
    }
    if (end === lines.length) {
      const last = lines.findLastIndex(({ text }, index) => index > at && fenceOf(text)?.labelled === false);
      const goesOn = lines.slice(last + 1).some(({ text }) => hasMarker(text));
      if (last !== -1 && !goesOn) end = firstCloser ?? last;
    }
    const text = withoutLastEnding(content(end));
    if (isModelText(join(text))) blocks.push(text);
    at = end;
  }
  return blocks.length === 0 || showsTurn(join(outside)) ? [] : blocks;
}

/** `<details>` and `<pre>` around the whole. */
function withoutMarkup(lines: Line[]): Line[] {
  const isInner = (line: Line): boolean => !isBlank(line) && !MARKUP_LINE.test(line.text);
  const opens = lines.findIndex(({ text }) => MARKUP_LINE.test(text));
  if (opens === -1 || lines.slice(0, opens).some(({ text }) => hasMarker(text))) return lines;
  const closes = lines.findLastIndex(({ text }) => MARKUP_LINE.test(text) && text.includes('</'));
  const inner = lines.slice(opens, closes + 1);
  if (!inner.some(({ text }) => hasMarker(text)) || showsTurn(join(lines.slice(closes + 1)))) return lines;
  return withoutLastEnding(inner.slice(inner.findIndex(isInner), inner.findLastIndex(isInner) + 1));
}

/** One text for each fenced block of a model's, or else one for the whole. */
export function pastedTexts(saved: Line[]): PastedText[] {
  const doubts: string[] = [];
  const lines = withoutPadding(withUnixEndings(withoutColours(saved, doubts), doubts), doubts);
  if (lines.some(({ text }) => /\S\u00a0/.test(text)))
    doubts.push('The text has no-break spaces. They were kept, though a web page may have put them there.');
  const blocks = fencedTexts(lines);
  const texts = blocks.length > 0 ? blocks : [withoutWrapping(withoutMarkup(lines))];
  return texts.map((text) => ({ text: join(text), doubts }));
}
