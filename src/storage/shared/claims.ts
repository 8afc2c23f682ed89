/**
 * The record of who needs which shared parts. A claim stays when its turn's file is renamed or moved away, so a
 * missing file frees nothing. Claims change only under the lock of the shared folder.
 */
import { randomBytes } from 'node:crypto';
import {
  closeSync,
  constants,
  existsSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
  type Stats,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Failure } from '../../base/failure';
import { isSame } from '../captures/inspect';
import { plainPath, sharedPath } from '../captures/names';
import { partName, partNameOf } from './format';

/** Claims the parts from before there were claims. Nothing tells which turns, here or elsewhere, need those. */
export const EARLIER = 'earlier';
const CLAIM_NAME = /^(earlier|copy-[\da-f]{32}|\d[\dTZ-]+\.tokens\.jsonl)\.claim$/;
/** What a claim takes for each part: a newline and the name. */
export const CLAIM_LINE_BYTES = 33;

/** The parts of each owner: a recorded turn's plain name, `EARLIER`, or a copy. */
export type Claims = Map<string, ReadonlySet<string>>;

export const ownerOf = (turn: string): string => basename(plainPath(turn));
/** A file that Tokenscope did not name may get any other name, so it is known by what it needs. */
export const copyOwner = (parts: Iterable<string>): string =>
  `copy-${partName(Buffer.from([...new Set(parts)].sort().join()))}`;
export const claimPath = (capture: string, owner: string): string =>
  join(sharedPath(capture), `${owner}.claim`);
export const hasClaim = (turn: string): boolean => existsSync(claimPath(dirname(turn), ownerOf(turn)));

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

/** A line that a crash tore names no part. */
function readClaim(path: string): Set<string> {
  try {
    return new Set(readFileSync(path, 'latin1').match(/^[\da-f]{32}$/gm));
  } catch (error) {
    if (existsSync(path)) throw error;
    return new Set();
  }
}

/** By capture and owner, so that a round reads only the claims that have changed. */
const remembered = new Map<string, Map<string, { stats: Stats; parts: Set<string> }>>();

export function readClaims(capture: string): Claims {
  const before = remembered.get(capture);
  const now: NonNullable<typeof before> = new Map();
  for (const name of sharedEntries(capture)) {
    const owner = CLAIM_NAME.exec(name)?.[1];
    if (owner === undefined) continue;
    const path = claimPath(capture, owner);
    const [stats, known] = [lstatSync(path, { throwIfNoEntry: false }), before?.get(owner)];
    if (stats?.isFile())
      now.set(owner, known && isSame(known.stats, stats) ? known : { stats, parts: readClaim(path) });
  }
  if (now.size > 0) remembered.set(capture, now);
  else remembered.delete(capture);
  return new Map([...now].map(([owner, { parts }]) => [owner, parts]));
}

function appendLines(path: string, parts: readonly string[], flush: boolean): void {
  const { O_WRONLY, O_APPEND, O_CREAT, O_NOFOLLOW } = constants;
  const descriptor = openSync(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW, 0o600);
  try {
    writeFileSync(descriptor, parts.map((name) => `\n${name}`).join(''));
    if (flush) fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Whole or not at all. */
export function writeClaim(capture: string, owner: string, parts: readonly string[]): void {
  const draft = `${claimPath(capture, owner)}.${randomBytes(6).toString('hex')}.part`;
  try {
    appendLines(draft, parts, parts.length > 0);
    renameSync(draft, claimPath(capture, owner));
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** Comes before the parts are written, so that no crash leaves a part of unknown use. */
export function claimParts(turn: string, parts: readonly string[]): void {
  const capture = dirname(turn);
  const folder = sharedPath(capture);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!lstatSync(folder).isDirectory()) throw new Failure('disk', `${folder} is a link, not a folder.`);
  if (!existsSync(claimPath(capture, EARLIER)))
    writeClaim(
      capture,
      EARLIER,
      sharedEntries(capture).flatMap((name) => partNameOf(name) ?? []),
    );
  const path = claimPath(capture, ownerOf(turn));
  const claimed = readClaim(path);
  appendLines(
    path,
    parts.filter((name) => !claimed.has(name)),
    false,
  );
}
