/** The parts of a reply that no finding needs. Markers, names and keys always stay, so it keeps its form. */
import type { Span, TextRange } from '../../dialects/types';
import type { AnalysedTurn, Finding } from '../../turn/types';
import { escapeBefore } from '../redaction/escapes';
import { outside } from './omission';

/** Characters on each side of a fault. */
const AROUND = 160;
/** Up to this length, a value of one line tells what the faulty call was about, and is no file. */
const SHORT_VALUE = 100;
const BREAK = /\s|\\n/g;

function isText({ kind }: Span): boolean {
  return kind === 'reasoning' || kind === 'content' || kind === 'value';
}

/** It ends between words where it can, and never inside an escape or a character. */
function around(text: string, span: Span, fault: TextRange): TextRange {
  const whole = (at: number): number =>
    at - escapeBefore(text, at) - Number(/[\uDC00-\uDFFF]/.test(text.charAt(at)));
  const faultEnd = Math.min(fault.end, fault.start + AROUND);
  let [start, end] = [fault.start - AROUND, faultEnd + AROUND];
  if (start > span.start) start += [...text.slice(start, fault.start).matchAll(BREAK)][0]?.index ?? 0;
  if (end < span.end)
    end = faultEnd + ([...text.slice(faultEnd, end).matchAll(BREAK)].at(-1)?.index ?? AROUND);
  return {
    start: start > span.start ? whole(start) : span.start,
    end: end < span.end ? whole(end) : span.end,
  };
}

/** Where nothing was found, the reporter most likely means the first call, or else the answer. */
function startsOfReply({ calls, spans }: AnalysedTurn): TextRange[] {
  const texts = calls[0]?.values ?? spans.filter(({ kind }) => kind === 'content').slice(0, 1);
  return texts.slice(0, 10).map(({ start }) => ({ start, end: start }));
}

export function unneededParts(turn: AnalysedTurn, faults: readonly Finding[]): TextRange[] {
  const { text, spans, calls } = turn;
  const places = faults.length > 0 ? faults.flatMap(({ range }) => range ?? []) : startsOfReply(turn);
  const faultyCalls = new Set(faults.map(({ call }) => call));
  const shortValues = new Set(
    calls.flatMap(({ values }, call) =>
      values
        .filter(({ text: value, type }) => {
          const isShort = value.length <= SHORT_VALUE && !value.trim().includes('\n');
          return (
            type === 'literal' ||
            /^\s*(?:true|false|null|\d{1,3})\s*$/.test(value) ||
            (isShort && faultyCalls.has(call))
          );
        })
        .map(({ start }) => start),
    ),
  );
  const unneeded = spans
    .filter((span) => isText(span) && !(span.kind === 'value' && shortValues.has(span.start)))
    .map((span) => {
      const touching = places.filter(({ start, end }) => start <= span.end && end >= span.start);
      // A fault in a marker or a name needs none of the prose beside it.
      const inside = touching.filter(
        ({ start, end }) => span.kind === 'value' || start === end || (start < span.end && end > span.start),
      );
      return outside(
        text,
        span,
        inside.map((place) => around(text, span, place)),
      );
    });
  return unneeded.flat();
}
