/** The two texts of "Raw beside parsed": the model's, and the client's message under headings. */
import type { AnalysedTurn, Delivery, MessagePlace } from '../turn/types';
import type { DeltaRow, SidesInfo } from './model';
import type { Mark } from './text-rows';

const MAX_DELTA_LENGTH = 400;

export interface MarkedText {
  text: string;
  marks: Mark[];
}

const laidOut = new WeakMap<Delivery, MarkedText>();

function layOut({ message, difference }: Delivery): MarkedText {
  const side: MarkedText = { text: '', marks: [] };
  const place = difference?.received;
  function add(text: string, look?: Mark['look']): void {
    const start = side.text.length;
    side.text += text;
    if (look) side.marks.push({ start, end: side.text.length, look });
  }
  function addPart(text: string, part: MessagePlace['part'], call: number | null = null): void {
    if (place?.part !== part || place.call !== call) return add(text);
    add(text.slice(0, place.start));
    if (place.end > place.start) add(text.slice(place.start, place.end), 'difference');
    else add('nothing here', 'absence');
    add(text.slice(place.end));
  }
  function heading(title: string): void {
    if (side.text !== '') add('\n', 'break');
    add(title, 'heading');
  }

  if (message === null) return side;
  for (const [part, title] of [
    ['reasoning', 'Reasoning'],
    ['content', 'Answer'],
  ] as const) {
    if (message[part] === '' && place?.part !== part) continue;
    heading(title);
    add('\n', 'break');
    addPart(message[part], part);
  }
  for (const [index, call] of message.calls.entries()) {
    heading(`Call ${index + 1} `);
    addPart(call.name, 'name', index);
    add('\n', 'break');
    add('ID ', 'heading');
    add(call.id || 'none', call.id ? undefined : 'heading');
    add('\n', 'break');
    addPart(call.arguments, 'arguments', index);
  }
  if (difference && !place) {
    heading('Call ');
    add('not received', 'absence');
  }
  heading('Finish reason ');
  add(message.finishReason ?? 'none');
  return side;
}

export function parsedSide(turn: AnalysedTurn): MarkedText {
  const delivery = turn.delivery();
  const side = laidOut.get(delivery) ?? layOut(delivery);
  laidOut.set(delivery, side);
  return side;
}

export function rawMarks(turn: AnalysedTurn): Mark[] {
  const { unseen, difference } = turn.delivery();
  const marks = unseen.map((range): Mark => ({ ...range, look: 'implied' }));
  if (difference?.written) marks.push({ ...difference.written, look: 'difference' });
  return marks.sort((a, b) => a.start - b.start);
}

export function describeSides(turn: AnalysedTurn): SidesInfo {
  const { comparison, difference, unseen, deltas, message } = turn.delivery();
  const offset = difference?.written?.start;
  return {
    comparison,
    difference: difference && {
      message: difference.message,
      spot: offset === undefined ? null : { token: turn.tokens.indexAt(offset), offset },
    },
    hasText: turn.text !== '' && !turn.textInferred,
    hasMessage: message !== null,
    hasImplied: unseen.some(({ start, end }) => end > start),
    hasUnseen: unseen.length > 0,
    deltaCount: deltas.length,
  };
}

export function deltaRows(turn: AnalysedTurn, first: number, count: number): DeltaRow[] {
  return turn
    .delivery()
    .deltas.slice(first, first + count)
    .map((delta) => ({ ...delta, text: delta.text.slice(0, MAX_DELTA_LENGTH).toWellFormed() }));
}
