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
  let [depth, containers, values, written] = [0, 0, 0, bytes.length];
  let [inString, escaped] = [false, false];
  for (let at = 0, { length } = bytes; at < length; at++) {
    const byte = bytes[at] ?? 0;
    if (byte < SPACE) written += 5;
    else if (byte === QUOTE || byte === BACKSLASH) written++;

    if (escaped) escaped = false;
    else if (byte === QUOTE) inString = !inString;
    else if (inString) escaped = byte === BACKSLASH;
    else if (byte === COMMA) values++;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      containers++;
      if (++depth > MAX_NESTING) return `is nested deeper than the limit of ${MAX_NESTING} levels`;
    }
  }
  if (containers > MAX_CONTAINERS) return overCount(MAX_CONTAINERS, 'objects and arrays');
  if (values > MAX_VALUES) return overCount(MAX_VALUES, 'values');
  if (!isUtf8(bytes)) written += 2 * bytes.length;
  return written > MAX_WRITTEN_BYTES ? 'is too large for a line of a trace' : undefined;
}

function overCount(limit: number, nouns: string): string {
  return `has more than the limit of ${limit.toLocaleString('en-US')} ${nouns}`;
}
