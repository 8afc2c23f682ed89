/** Stores the text that a turn repeats from other turns as parts, which no turn owns. */
import { randomBytes } from 'node:crypto';
import { existsSync, renameSync } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { readContent } from '../captures/inspect';
import { syncPath } from '../captures/listing';
import { withLock } from '../captures/lock';
import { deletedPath, sharedPath } from '../captures/names';
import { claimPath } from './claim-files';
import { claimParts, ownerOf } from './claims';
import {
  indexLine,
  MAX_PART_BYTES,
  MAX_PARTS,
  partName,
  partPath,
  readPart,
  startsIndex,
  type PartPlace,
} from './format';

/** A turn with no longer record stands alone. */
const MIN_LINE_BYTES = 16 * 1024;
const MAX_LINE_BYTES = 64 * 2 ** 20;
const MIN_PART_BYTES = 4096;
const PARTS_AT_A_TIME = 16;
/** One place in 4,096 ends a part. */
const BOUNDARY_SHIFT = 20;
/** A record's type stays in the turn's file, where `inspect` looks for it. */
const TYPE_BYTES = 24;
const REPEATED = /^\{"type":"(request|original|prompt|server|grammar|settings)"/;
/** A random number for each byte, the same in every run. */
const GEAR = Int32Array.from({ length: 256 }, (_, byte) =>
  parseInt(partName(Uint8Array.of(byte)).slice(0, 8), 16),
);

/** A cut, and the range of the whole trace that it stands for. */
export interface SharedRange extends PartPlace {
  from: number;
  to: number;
}

/** A gear hash of the last 32 bytes picks the ends, so a change early in a prompt alters only the part around it. */
function partEnd(line: Buffer, start: number): number | null {
  const limit = Math.min(line.length - 1, start + MAX_PART_BYTES);
  for (let at = start + MIN_PART_BYTES - 32, hash = 0; at < limit; at++) {
    hash = ((hash << 1) + (GEAR[line[at] ?? 0] ?? 0)) | 0;
    if (hash >>> BOUNDARY_SHIFT === 0 && at >= start + MIN_PART_BYTES) return at + 1;
  }
  // What follows the last end differs in the next turn, so it is not worth a file.
  return limit === start + MAX_PART_BYTES ? limit : null;
}

async function* longLines(file: string): AsyncGenerator<{ line: Buffer; offset: number }> {
  let [pieces, offset, length] = [[] as Buffer[], 0, 0];
  for await (const chunk of (await readContent(file)) as AsyncIterable<Buffer>) {
    if (offset + length === 0 && startsIndex(chunk)) return;
    for (let from = 0; from < chunk.length;) {
      const newline = chunk.indexOf(10, from);
      const to = newline < 0 ? chunk.length : newline + 1;
      length += to - from;
      if (length <= MAX_LINE_BYTES) pieces.push(chunk.subarray(from, to));
      from = to;
      if (newline < 0) break;
      if (length >= MIN_LINE_BYTES && length <= MAX_LINE_BYTES) yield { line: Buffer.concat(pieces), offset };
      [pieces, offset, length] = [[], offset + length, 0];
    }
  }
}

/** A part that is there is checked first, and mended, since the turn is about to lose its own copy. */
async function storePart(file: string, name: string, bytes: Buffer): Promise<void> {
  const folder = sharedPath(dirname(file));
  // The proxy's thread also carries the agent's tokens.
  await breathe();
  if (typeof readPart(folder, name) !== 'string') return;
  const draft = `${partPath(folder, name)}.${randomBytes(6).toString('hex')}.part`;
  try {
    const output = await open(draft, 'wx', 0o600);
    try {
      await output.writeFile(gzipSync(bytes));
      await output.sync();
    } finally {
      await output.close();
    }
    // If the turn was deleted meanwhile, no sweep would come for this part.
    await withLock(folder, () => isWanted(file) && renameSync(draft, partPath(folder, name)));
  } finally {
    await rm(draft, { force: true });
  }
}

function isWanted(file: string): boolean {
  return existsSync(file) && !existsSync(deletedPath(file));
}

async function claim(file: string, parts: string[]): Promise<boolean> {
  const claimed = await withLock([file, sharedPath(dirname(file))], () => {
    if (!isWanted(file)) return false;
    claimParts(file, parts);
    return true;
  });
  await syncPath(claimPath(dirname(file), ownerOf(file)));
  return claimed;
}

/** Writes the parts, and leaves the turn as it is. One that is already compacted gives no range, and a deleted one `null`. */
export async function storeParts(file: string): Promise<SharedRange[] | null> {
  const ranges: SharedRange[] = [];
  let [count, cutBytes] = [0, 0];
  for await (const { line, offset } of longLines(file)) {
    // A verbose server repeats the prompt in a frame.
    if (!REPEATED.test(line.toString('latin1', 0, TYPE_BYTES)) && !line.includes('"__verbose":')) continue;
    const pieces: { name: string; bytes: Buffer }[] = [];
    let start = TYPE_BYTES;
    for (let end = partEnd(line, start); end !== null && count < MAX_PARTS; end = partEnd(line, start)) {
      const bytes = line.subarray(start, end);
      pieces.push({ name: partName(bytes), bytes });
      start = end;
      if (++count % PARTS_AT_A_TIME === 0) await breathe();
    }
    if (pieces.length === 0) continue;
    const parts = pieces.map(({ name }) => name);
    if (!(await claim(file, parts))) return null;
    for (const { name, bytes } of pieces) await storePart(file, name, bytes);
    const [from, to] = [offset + TYPE_BYTES, offset + start];
    ranges.push({ at: from - cutBytes, parts, from, to });
    cutBytes += to - from;
  }
  return ranges;
}

/** What the turn's own file is to hold. */
export async function* withoutRanges(file: string, ranges: readonly SharedRange[]): AsyncGenerator<Buffer> {
  if (ranges.length > 0) yield Buffer.from(indexLine(ranges));
  let start = 0;
  for await (const chunk of (await readContent(file)) as AsyncIterable<Buffer>) {
    const end = start + chunk.length;
    let next = start;
    for (const { from, to } of ranges) {
      if (to <= start || from >= end) continue;
      if (from > next) yield chunk.subarray(next - start, from - start);
      next = to;
    }
    if (next < end) yield chunk.subarray(next - start);
    start = end;
  }
}
