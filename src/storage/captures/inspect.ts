/** What the store must know of a turn's content. It is read as a stream, and never parsed. */
import { constants, type Stats } from 'node:fs';
import { lstat, open } from 'node:fs/promises';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { RECORDER_GONE_MS } from '../../base/limits';
import type { StoredTurn } from './listing';

const HEADER = /^\{"type":"header","format":"tokenscope"/;
// A newline within a record is escaped, so no model's text can look like these.
const END = '\n{"type":"end"';
const EXPERIMENT = '\n{"type":"experiment"';
const GZIP_ID = 0x1f8b;
/** A turn with no end that has been silent for this long has lost its recorder. */
const ABANDONED_MS = 24 * 60 * 60 * 1000;

export interface FileInspection {
  /** From before the reading. */
  stats: Stats;
  isTrace: boolean;
  /** It is Tokenscope's trace, and its recorder is done with it. */
  finished: boolean;
  hasExperiment: boolean;
}

/** Unzips, whatever the file's name, but follows no link and puts no shared part back. */
export async function readContent(file: string): Promise<Readable> {
  const handle = await open(file, constants.O_RDONLY | constants.O_NOFOLLOW);
  const { buffer } = await handle.read(Buffer.alloc(2), 0, 2, 0).catch(async (error: unknown) => {
    await handle.close();
    throw error;
  });
  const bytes = handle.createReadStream({ start: 0 });
  const isGzip = file.endsWith('.gz') || buffer.readUInt16BE() === GZIP_ID;
  return isGzip ? pipeline(bytes, createGunzip(), () => undefined) : bytes;
}

export async function inspect(file: string): Promise<FileInspection> {
  const stats = await lstat(file);
  const foreign = { stats, isTrace: false, finished: false, hasExperiment: false };
  if (!stats.isFile()) return foreign;
  const content = await readContent(file);
  let [ended, hasExperiment, carried] = [false, false, ''];
  for await (const chunk of content.setEncoding('latin1') as AsyncIterable<string>) {
    if (carried === '' && !HEADER.test(chunk)) return foreign;
    const text = carried + chunk;
    ended ||= text.includes(END);
    hasExperiment ||= text.includes(EXPERIMENT);
    carried = text.slice(-EXPERIMENT.length);
  }
  if (carried === '') return foreign;
  return {
    stats,
    isTrace: true,
    finished: ended || Date.now() - stats.mtimeMs > ABANDONED_MS,
    hasExperiment,
  };
}

/** Whether any process is recording the turn: it has no end, and its recorder's heartbeat still touches it. */
export async function isBeingRecorded({ file, modified }: StoredTurn): Promise<boolean> {
  if (file.endsWith('.gz') || Date.now() - modified > RECORDER_GONE_MS) return false;
  return (await inspect(file).catch(() => null))?.finished === false;
}

/** Whether the file is as it was when `stats` were taken. */
export function isSame(stats: Stats, now: Stats | undefined): boolean {
  return now?.ino === stats.ino && now.size === stats.size && now.mtimeMs === stats.mtimeMs;
}
