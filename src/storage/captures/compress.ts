/**
 * Swaps a finished turn for its gzip, less the text that it shares. At every moment one whole copy is on disk,
 * and readers prefer the plain one.
 */
import { randomBytes } from 'node:crypto';
import { existsSync, lstatSync, renameSync, unlinkSync, type Stats } from 'node:fs';
import { open, rm, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream';
import { constants, createGzip } from 'node:zlib';
import { partPath, partsOf } from '../shared/format';
import { storeParts, withoutRanges } from '../shared/share';
import { inspect, isSame } from './inspect';
import { markKept } from './kept';
import { syncPath } from './listing';
import { withLock } from './lock';
import { packedPath, plainPath, sharedPath } from './names';

/** Half of what a reader allows before it takes a file for a gzip bomb. */
const MAX_RATIO = 100;
const FREE_BYTES = 8 * 2 ** 20;

/** False if some start of the file packs so well that a reader would refuse it. */
async function pack(content: AsyncIterable<Buffer>, output: FileHandle, strategy: number): Promise<boolean> {
  const gzip = pipeline(content, createGzip({ strategy }), () => undefined);
  let packed = 0;
  for await (const chunk of gzip as AsyncIterable<Buffer>) {
    if (gzip.bytesWritten > FREE_BYTES + packed * MAX_RATIO) return false;
    await output.writeFile(chunk);
    packed += chunk.length;
  }
  return true;
}

async function writePart(
  content: AsyncIterable<Buffer>,
  part: string,
  stats: Stats,
  strategy: number,
): Promise<boolean> {
  await rm(part, { force: true });
  const output = await open(part, 'wx', 0o600);
  try {
    if (!(await pack(content, output, strategy))) return false;
    await output.utimes(stats.atimeMs / 1000, stats.mtimeMs / 1000);
    await output.sync();
    return true;
  } finally {
    await output.close();
  }
}

/** A crash leaves a gzip of the same time. One that is later holds something that the plain file lacks. */
function hasNewerTwin(file: string, stats: Stats): boolean {
  const twin = lstatSync(packedPath(file), { throwIfNoEntry: false });
  return twin !== undefined && (!twin.isFile() || twin.mtimeMs > stats.mtimeMs + 1);
}

/** Which turns share text: those that are still plain, or gzipped ones too. */
export type Sharing = 'plain' | 'all';

/** False if the turn was left alone: it is not finished, it has nothing to gain, or it changed meanwhile. */
export async function compressTurn(
  file: string,
  busy?: (file: string) => boolean,
  share?: Sharing,
): Promise<boolean> {
  const { stats, finished, hasExperiment } = await inspect(file);
  const isPlain = file === plainPath(file);
  if (!finished || hasNewerTwin(file, stats)) return false;
  const ranges = share ? await storeParts(file) : [];
  if (ranges === null || (!isPlain && ranges.length === 0)) return false;
  const shared = sharedPath(dirname(file));
  const part = `${plainPath(file)}.${randomBytes(6).toString('hex')}.part`;
  const ifUntouched = (step: () => void): Promise<boolean> =>
    withLock(ranges.length > 0 ? [file, shared] : file, () => {
      if (busy?.(file) || !isSame(stats, lstatSync(file, { throwIfNoEntry: false }))) return false;
      if (hasNewerTwin(file, stats)) return false;
      // The turn is about to lose its own copy, and an earlier release's sweep knows no claims.
      if (!partsOf(ranges).every((name) => existsSync(partPath(shared, name)))) return false;
      step();
      return true;
    });
  try {
    // The second strategy packs to an eighth at best.
    const written =
      (await writePart(withoutRanges(file, ranges), part, stats, constants.Z_DEFAULT_STRATEGY)) ||
      (await writePart(withoutRanges(file, ranges), part, stats, constants.Z_HUFFMAN_ONLY));
    if (!written) return false;
    if (ranges.length > 0) await syncPath(shared);
    // The swap of a gzip leaves no other copy, so the folder of parts must be on disk before it.
    if (!isPlain) await syncPath(dirname(file));
    if (!(await ifUntouched(() => renameSync(part, packedPath(file))))) return false;
    if (!isPlain) return true;
    // So that a power cut cannot keep the removal and lose the new name.
    await syncPath(dirname(file));
    return await ifUntouched(() => {
      if (hasExperiment) markKept(file);
      unlinkSync(file);
    });
  } finally {
    await rm(part, { force: true });
  }
}
