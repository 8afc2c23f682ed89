/** A compacted turn: an index line, then the trace with ranges cut out. `docs/trace-format.md` specifies it. */
import { createHash } from 'node:crypto';
import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import * as v from 'valibot';
import { Failure } from '../../base/failure';
import { parseJson } from '../../base/json';

export const MAX_PART_BYTES = 64 * 1024;
/** For one turn, which bounds what a small file can unfold to. */
export const MAX_PARTS = 4096;
const MAX_INDEX_BYTES = 2 ** 20;
/** It passes for a header of version 2, so an older release asks for an update and judges no half of a turn. */
const INDEX_START = Buffer.from(
  '{"type":"header","format":"tokenscope","version":2,"source":"import","shared":',
);

export const PART_NAME = v.pipe(v.string(), v.regex(/^[\da-f]{32}$/));
const INDEX = v.object({
  shared: v.array(
    v.object({
      /** Where the parts go, in bytes of what follows the index line. */
      at: v.pipe(v.number(), v.safeInteger(), v.minValue(0)),
      parts: v.array(PART_NAME),
    }),
  ),
});

export type PartPlace = v.InferOutput<typeof INDEX>['shared'][number];

export const partsOf = (cuts: readonly PartPlace[]): string[] => cuts.flatMap(({ parts }) => parts);
export const partName = (bytes: Uint8Array): string =>
  createHash('sha256').update(bytes).digest('hex').slice(0, 32);
export const partPath = (folder: string, name: string): string => join(folder, `${name}.gz`);
/** `undefined` for a file of another kind. */
export const partNameOf = (file: string): string | undefined => /^([\da-f]{32})\.gz$/.exec(file)?.[1];

export function indexLine(cuts: readonly PartPlace[]): string {
  return `${INDEX_START.toString()}${JSON.stringify(cuts.map(({ at, parts }) => ({ at, parts })))}}\n`;
}

export function damagedIndex(): Failure {
  return new Failure('bad-input', 'It is a compacted turn whose list of shared parts is damaged.');
}

/** Whether so much has come that it must be a compacted turn. */
export function startsIndex(head: Buffer): boolean {
  return head.subarray(0, INDEX_START.length).equals(INDEX_START);
}

/** Splits the start of a file. One that stands alone has no cuts. `undefined` while more bytes are needed. */
export function splitIndex(head: Buffer): { cuts: PartPlace[]; rest: Buffer } | undefined {
  const known = Math.min(head.length, INDEX_START.length);
  if (INDEX_START.compare(head, 0, known, 0, known) !== 0) return { cuts: [], rest: head };
  const end = head.indexOf('\n');
  if (end < 0 && head.length <= MAX_INDEX_BYTES) return undefined;
  const { success, output } = v.safeParse(INDEX, parseJson(head.toString('utf8', 0, Math.max(0, end))));
  if (!success || partsOf(output.shared).length > MAX_PARTS) throw damagedIndex();
  if (output.shared.some(({ at }, index) => at < (output.shared[index - 1]?.at ?? 0))) throw damagedIndex();
  return { cuts: output.shared, rest: head.subarray(end + 1) };
}

/** A part's name is its checksum, so a wrong one is never taken for the turn's text. */
export function readPart(folder: string, name: string): Buffer | 'missing' | 'damaged' {
  const path = partPath(folder, name);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats === undefined) return 'missing';
  if (!stats.isFile() || stats.size > 2 * MAX_PART_BYTES) return 'damaged';
  const packed = readFileSync(path);
  try {
    const bytes = gunzipSync(packed, { maxOutputLength: MAX_PART_BYTES });
    return partName(bytes) === name ? bytes : 'damaged';
  } catch {
    return 'damaged';
  }
}
