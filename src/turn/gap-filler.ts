/**
 * Works out what withheld tokens must have spelled. The parsed message is written out again in the
 * model's dialect, and a gap is the part of that between the observed text on its two sides.
 */
import type { Dialect } from '../dialects/dialect';
import { MessageWriter } from '../dialects/writer';
import type { ClientMessage, Delta } from '../apis/message';
import type { Reply } from '../apis/reply';

/** How far the written message and the observed text can be apart, as the parser holds text back. */
const REACH = 128;
const ENOUGH_TO_MATCH = 24;
const MATCH_WEIGHT = 4;

/** Text without whitespace, which parsers rewrite, and where each character came from. */
function skeleton(text: string, from: number, to = text.length): { text: string; offsets: number[] } {
  const offsets: number[] = [];
  let bare = '';
  for (let at = from; at < Math.min(to, text.length); at++) {
    if (text.charCodeAt(at) <= 32) continue;
    bare += text.charAt(at);
    offsets.push(at);
  }
  return { text: bare, offsets };
}

function commonEnd(a: string, aEnd: number, b: string): number {
  let length = 0;
  const most = Math.min(aEnd, b.length, ENOUGH_TO_MATCH);
  while (length < most && a[aEnd - 1 - length] === b[b.length - 1 - length]) length++;
  return length;
}

/** Where `part` first stands from `from` on, whole or running past `frontier`. */
function firstFit(text: string, part: string, from: number, frontier: number): number {
  for (let at = from; at < text.length; at++) {
    if (text.startsWith(part, at) || (at < frontier && part.startsWith(text.slice(at, frontier)))) return at;
  }
  return -1;
}

/**
 * What an unstreamed message holds beyond the observed text. After a stop string, llama-server cuts as many entries as that
 * string has tokens when it is spelled as plain text, which for a marker is many more than the model wrote.
 */
export function unlistedEnd(
  dialect: Dialect | null,
  { message, deltas }: Pick<Reply, 'message' | 'deltas'>,
  observed: string,
): string {
  let written = '';
  const writer = new MessageWriter(dialect, message, (text) => (written += text));
  for (const delta of deltas) writer.add(delta);
  const end = skeleton(written, Math.max(0, written.length - 8 * REACH));
  const tail = skeleton(observed, Math.max(0, observed.length - REACH)).text.slice(-ENOUGH_TO_MATCH);
  const at = tail === '' ? -1 : end.text.lastIndexOf(tail);
  if (at === -1 || at + tail.length === end.text.length) return '';
  const rest = written.slice((end.offsets[at + tail.length - 1] ?? 0) + 1);
  return /\s$/.test(observed) ? rest.trimStart() : rest;
}

export class GapFiller {
  private readonly writer: MessageWriter;
  /** The written message, from a little before the last observed token. */
  private written = '';
  /** The length of `written` at that token. */
  private anchor = 0;
  /** The end of the last part of `written` that the client received, which the next token cannot precede. */
  private dataEnd = 0;
  private observed = '';

  constructor(
    private readonly dialect: Dialect | null,
    message: ClientMessage,
  ) {
    this.writer = new MessageWriter(dialect, message, (text, data) => {
      this.written += text;
      if (data && text !== '') this.dataEnd = this.written.length;
    });
  }

  add(delta: Delta): void {
    this.writer.add(delta);
  }

  /** Text that has gone into the turn, observed or implied. */
  advance(text: string): void {
    this.observed += text;
    if (this.observed.length > 4 * REACH) this.observed = this.observed.slice(-REACH);
    const opener = this.dialect?.reasoning.open;
    if (this.written === '' && opener && this.observed.trim() === opener) this.writer.openReasoning();
    if (this.written.length > 4 * REACH) {
      this.dataEnd = Math.max(0, this.dataEnd - (this.written.length - REACH));
      this.written = this.written.slice(-REACH);
    }
    this.anchor = this.written.length;
  }

  /** The text before an observed token, or `null` where the token is nowhere in the message. */
  before(token: string): string | null {
    const text = this.written + this.writer.closing();
    const from = this.resumePoint(text);
    const frontier = this.written.length;
    const dataEnd = this.written.slice(0, this.dataEnd).trimEnd().length;
    const exact = firstFit(text, token, Math.max(from, dataEnd - token.length), frontier);
    // Layout at the frontier fits any token that starts with whitespace, so a whole fit after it is the better one.
    const onLayout = exact >= this.dataEnd && text.slice(exact, frontier).trim() === '';
    const whole = onLayout ? text.indexOf(token, exact) : -1;
    if (exact !== -1) return text.slice(from, Math.max(exact, whole));

    const bare = skeleton(text, Math.max(from, dataEnd - token.length - 8));
    const part = skeleton(token, 0).text;
    const countBefore = (offset: number): number => bare.offsets.filter((at) => at < offset).length;
    const loose = firstFit(
      bare.text,
      part,
      Math.max(0, countBefore(dataEnd) - part.length),
      countBefore(frontier),
    );
    if (part === '' || loose === -1) return null;
    const gap = text.slice(from, bare.offsets[loose]);
    return /^\s/.test(token) ? gap.trimEnd() : gap;
  }

  /** All that the message holds beyond the text so far. `closed` adds the markers that end it. */
  rest(closed: boolean): string {
    const text = this.written + this.writer.closing();
    return text.slice(this.resumePoint(text), closed ? text.length : this.written.length);
  }

  /** The place in `text` where the observed text ends: the best match for its last characters near the anchor. */
  private resumePoint(text: string): number {
    const tail = skeleton(this.observed, Math.max(0, this.observed.length - REACH)).text;
    if (tail === '') return 0;
    const near = skeleton(text, Math.max(0, this.anchor - REACH), this.anchor + REACH);
    let best = { offset: this.anchor, score: 0 };
    near.offsets.forEach((last, at) => {
      const score = commonEnd(near.text, at + 1, tail) * MATCH_WEIGHT - Math.abs(last + 1 - this.anchor);
      if (score > best.score) best = { offset: last + 1, score };
    });
    if (best.score === 0) return this.anchor;
    let { offset } = best;
    for (const space of this.observed.slice(this.observed.trimEnd().length))
      if (text[offset] === space) offset++;
    return offset;
  }
}
