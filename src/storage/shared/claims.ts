/**
 * The record of who needs which shared parts. A claim stays when its turn's file is renamed or moved away, so a
 * missing file frees nothing. Its owner is a recorded turn's plain name, `EARLIER`, or a copy. Claims change only
 * under the lock of the shared folder.
 */
import { randomBytes } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { Failure } from '../../base/failure';
import { isSame } from '../captures/inspect';
import { syncPath } from '../captures/listing';
import { withLock } from '../captures/lock';
import { isRecordedTurn, plainPath, sharedPath } from '../captures/names';
import {
  addLines,
  claimFiles,
  claimPath,
  isPack,
  lines,
  packed,
  partsIn,
  replaceFile,
  type ClaimFile,
  type Claims,
} from './claim-files';
import { partName } from './format';

/** Claims the parts from before there were claims. Nothing tells which turns, here or elsewhere, need those. */
export const EARLIER = 'earlier';
/** Neighbouring turns claim nearly the same parts, so a pack of them is little larger than one claim. */
const PACKED_TURNS = 32;

export const ownerOf = (turn: string): string => basename(plainPath(turn));
/** A file that Tokenscope did not name may get any other name, so it is known by what it needs. */
export const copyOwner = (parts: Iterable<string>): string =>
  `copy-${partName(Buffer.from([...new Set(parts)].sort().join()))}`;

/** An owner can be in several files, as after a crash while packing. */
export function claimsOf(files: readonly ClaimFile[]): Claims {
  const all: Claims = new Map();
  for (const [owner, parts] of files.flatMap(({ claims }) => [...claims])) {
    const others = all.get(owner);
    all.set(owner, others ? new Set([...others, ...parts]) : parts);
  }
  return all;
}

export const readClaims = (capture: string): Claims => claimsOf(claimFiles(capture));

export const keepsClaims = (capture: string): boolean => existsSync(claimPath(capture, EARLIER));

export function writeClaim(capture: string, owner: string, parts: readonly string[]): void {
  replaceFile(claimPath(capture, owner), lines(parts));
}

/** Comes before the parts are written, so that no crash leaves a part of unknown use. */
export function claimParts(turn: string, parts: readonly string[]): void {
  const capture = dirname(turn);
  const folder = sharedPath(capture);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!lstatSync(folder).isDirectory()) throw new Failure('disk', `${folder} is a link, not a folder.`);
  if (!keepsClaims(capture)) writeClaim(capture, EARLIER, partsIn(capture));
  addLines(claimPath(capture, ownerOf(turn)), parts);
}

export function dropClaims(capture: string, owners: ReadonlySet<string>): void {
  for (const { path, claims } of claimFiles(capture)) {
    const left = new Map([...claims].filter(([owner]) => !owners.has(owner)));
    if (left.size === 0) rmSync(path, { force: true });
    else if (left.size < claims.size) replaceFile(path, packed(left));
  }
}

/** It takes the lock itself. */
export async function packClaims(capture: string): Promise<void> {
  const shared = sharedPath(capture);
  const isUnchanged = ({ path, stats }: ClaimFile): boolean =>
    isSame(stats, lstatSync(path, { throwIfNoEntry: false }));
  const loose = claimFiles(capture)
    .filter(({ path, claims }) => !isPack(path) && [...claims.keys()].every(isRecordedTurn))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  while (loose.length >= PACKED_TURNS) {
    const pack = claimPath(capture, `pack-${randomBytes(16).toString('hex')}`);
    const batch = await withLock(shared, () => {
      const files = loose.splice(0, PACKED_TURNS).filter(isUnchanged);
      if (files.length > 0) replaceFile(pack, packed(claimsOf(files)));
      return files;
    });
    await syncPath(shared);
    await withLock(shared, () => {
      for (const { path } of batch.filter(isUnchanged)) rmSync(path);
    });
  }
}
