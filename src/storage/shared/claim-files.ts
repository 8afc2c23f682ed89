/**
 * Claims on disk. `shared-parts/OWNER.claim` lists the parts that an owner needs, one name to a line. The owner is:
 *
 * - the name of a turn's plain file, written before the turn's parts are;
 * - `earlier`, written before the capture's first other claim, with the parts that were there then;
 * - `copy-HASH`, written when a deletion finds a compacted file in the capture that no claim covers.
 *
 * Finished turns' claims are packed into `pack-ID.claim`, a gzip of a JSON object from owners to lists of parts.
 */
import { randomBytes } from 'node:crypto';
import {
  closeSync,
  constants,
  existsSync,
  fsyncSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
  type Stats,
} from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as v from 'valibot';
import { isSame } from '../captures/inspect';
import { sharedPath } from '../captures/names';
import { PART_NAME, partNameOf } from './format';

/** The parts of each owner. */
export type Claims = Map<string, ReadonlySet<string>>;

export interface ClaimFile {
  path: string;
  stats: Stats;
  claims: Claims;
}

const FILE_NAME = /^(earlier|(?:copy|pack)-[\da-f]{32}|\d[\dTZ-]+\.tokens\.jsonl)\.claim$/;
const PACK = v.record(v.string(), v.array(PART_NAME));
const MAX_PACK_BYTES = 16 * 2 ** 20;

export const claimPath = (capture: string, name: string): string =>
  join(sharedPath(capture), `${name}.claim`);
export const isPack = (path: string): boolean => basename(path).startsWith('pack-');

/** Empty where there is no such folder. A link is none. */
export function sharedEntries(capture: string): string[] {
  const folder = sharedPath(capture);
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  try {
    return readdirSync(folder);
  } catch (error) {
    if (existsSync(folder)) throw error;
    return [];
  }
}

export const partsIn = (capture: string): string[] =>
  sharedEntries(capture).flatMap((name) => partNameOf(name) ?? []);

function readIfThere(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (existsSync(path)) throw error;
    return undefined;
  }
}

/** A line that a crash tore names no part. */
const namesIn = (bytes?: Buffer): Set<string> => new Set(bytes?.toString('latin1').match(/^[\da-f]{32}$/gm));
export const lines = (parts: readonly string[]): string => parts.map((name) => `\n${name}`).join('');

export function packed(claims: Claims): Buffer {
  return gzipSync(
    JSON.stringify(Object.fromEntries([...claims].map(([owner, parts]) => [owner, [...parts]]))),
  );
}

function unpacked(bytes: Buffer): Claims | undefined {
  try {
    const pack = v.parse(PACK, JSON.parse(gunzipSync(bytes, { maxOutputLength: MAX_PACK_BYTES }).toString()));
    const entries = Object.entries(pack).filter(([owner]) => FILE_NAME.test(`${owner}.claim`));
    return new Map(entries.map(([owner, parts]) => [owner, new Set(parts)]));
  } catch {
    return undefined;
  }
}

function claimsIn(capture: string, name: string): Claims {
  const path = claimPath(capture, name);
  const bytes = readIfThere(path);
  if (bytes === undefined || !isPack(path)) return new Map([[name, namesIn(bytes)]]);
  // A damaged pack may have claimed any part.
  return unpacked(bytes) ?? new Map([[name, new Set(partsIn(capture))]]);
}

/** By capture and path, so that a round reads only the files that have changed. */
const remembered = new Map<string, Map<string, ClaimFile>>();

export function claimFiles(capture: string): ClaimFile[] {
  const before = remembered.get(capture);
  const now = new Map<string, ClaimFile>();
  for (const name of sharedEntries(capture).flatMap((entry) => FILE_NAME.exec(entry)?.[1] ?? [])) {
    const path = claimPath(capture, name);
    const [stats, known] = [lstatSync(path, { throwIfNoEntry: false }), before?.get(path)];
    if (!stats?.isFile()) continue;
    now.set(
      path,
      known && isSame(known.stats, stats) ? known : { path, stats, claims: claimsIn(capture, name) },
    );
  }
  if (now.size > 0) remembered.set(capture, now);
  else remembered.delete(capture);
  return [...now.values()];
}

function append(path: string, data: string | Buffer, flush: boolean): void {
  const { O_WRONLY, O_APPEND, O_CREAT, O_NOFOLLOW } = constants;
  const descriptor = openSync(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW, 0o600);
  try {
    writeFileSync(descriptor, data);
    if (flush) fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function addLines(path: string, parts: readonly string[]): void {
  const claimed = namesIn(readIfThere(path));
  append(path, lines([...new Set(parts)].filter((name) => !claimed.has(name))), false);
}

/** Whole or not at all. */
export function replaceFile(path: string, data: string | Buffer): void {
  const draft = `${path}.${randomBytes(6).toString('hex')}.part`;
  try {
    append(draft, data, data.length > 0);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
