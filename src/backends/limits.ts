/** What is held and parsed of the traffic with a server. The proxy passes anything more through unrecorded. */
import { isUtf8 } from 'node:buffer';
import { MAX_LINE_BYTES, MAX_NESTING } from '../base/limits';

const MB = 2 ** 20;
export const MAX_REQUEST_BYTES = 32 * MB;
export const MAX_EVENT_BYTES = 16 * MB;
export const MAX_REPLY_BYTES = 64 * MB;
/** Parsed, `{}` takes twenty times its two bytes, so size alone does not bound memory. */
const MAX_CONTAINERS = 2_000_000;
const MAX_VALUES = 8_000_000;
/** Leaves room for the rest of the record. */
const MAX_WRITTEN_BYTES = MAX_LINE_BYTES - MB;

const [QUOTE, COMMA, BACKSLASH, SPACE] = [0x22, 0x2c, 0x5c, 0x20];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** Each of these gives the rest of a sentence that begins with what was too much, such as "The request". */
export function tooLarge(limit: number): string {
  return `is larger than the limit of ${limit / MB} MB`;
}

export function compression(headers: { 'content-encoding'?: string }): string | undefined {
  return /^(identity)?$/i.test(headers['content-encoding'] ?? '') ? undefined : 'is compressed';
}

/** Why these bytes, JSON or not, are too costly to parse or to write as one line of a trace. */
export function excess(bytes: Buffer): string | undefined {
  let [depth, containers, values] = [0, 0, 0];
  for (let at = 0, { length } = bytes; at < length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = closingQuote(bytes, at + 1);
    else if (byte === COMMA) values++;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      containers++;
      if (++depth > MAX_NESTING) return `is nested deeper than the limit of ${MAX_NESTING} levels`;
    }
  }
  if (containers > MAX_CONTAINERS) return overCount(MAX_CONTAINERS, 'objects and arrays');
  if (values > MAX_VALUES) return overCount(MAX_VALUES, 'values');
  return fitsInLine(bytes) ? undefined : 'is too large for a line of a trace';
}

/** The end of the bytes, if the string has none. */
function closingQuote(bytes: Buffer, from: number): number {
  for (let at = from, { length } = bytes; at < length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) return at;
    if (byte === BACKSLASH) at++;
  }
  return bytes.length;
}

function fitsInLine(bytes: Buffer): boolean {
  const { length } = bytes;
  let written = isUtf8(bytes) ? length : 3 * length;
  // Most would fit even if every byte had to be escaped.
  if (written + 5 * length <= MAX_WRITTEN_BYTES) return true;
  for (let at = 0; at < length; at++) {
    const byte = bytes[at] ?? 0;
    if (byte < SPACE) written += 5;
    else if (byte === QUOTE || byte === BACKSLASH) written++;
  }
  return written <= MAX_WRITTEN_BYTES;
}

function overCount(limit: number, nouns: string): string {
  return `has more than the limit of ${limit.toLocaleString('en-US')} ${nouns}`;
}
