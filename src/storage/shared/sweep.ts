/**
 * Removes shared parts: those on which only deleted turns have a claim, and those that the user chose. Never any other.
 * A turn is deleted by renaming it to `NAME.tokens.jsonl.deleted`. Its parts, its claim and that file then go, in this
 * order, so that the next sweep can finish after a crash at any step.
 */
import { existsSync, lstatSync, rmdirSync, rmSync, truncateSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { entriesOf, syncPath } from '../captures/listing';
import { withLock } from '../captures/lock';
import {
  deletedPath,
  isDeleted,
  isGone,
  isRecordedTurn,
  LEFTOVER_MS,
  sharedPath,
  undeletedPath,
} from '../captures/names';
import { isPack, partsIn, sharedEntries, type Claims } from './claim-files';
import { copyOwner, dropClaims, EARLIER, ownerOf, readClaims, writeClaim } from './claims';
import { partPath } from './format';
import { usageOf, type UnusedParts } from './usage';
import { usersOfParts, type Users } from './users';

const DRAFT_NAME = /^(?:([\da-f]{32})\.gz|\w[\w.-]*\.claim)\.[\da-f]+\.part$/;
/** So that the lock is held briefly. */
const BATCH = 1000;

function unionOf(claims: Claims, counts: (owner: string) => boolean): Set<string> {
  const all = new Set<string>();
  for (const [owner, parts] of claims) if (counts(owner)) for (const name of parts) all.add(name);
  return all;
}

/** A compaction may claim any part between two batches, so `needed` is asked again for each. */
async function removeParts(folder: string, parts: string[], needed: () => Set<string>): Promise<void> {
  const shared = sharedPath(folder);
  for (let at = 0; at < parts.length; at += BATCH) {
    await withLock(shared, () => {
      const spared = needed();
      const going = new Set(parts.slice(at, at + BATCH).filter((name) => !spared.has(name)));
      for (const name of sharedEntries(folder))
        if (going.has(DRAFT_NAME.exec(name)?.[1] ?? '')) rmSync(join(shared, name), { force: true });
      for (const name of going) rmSync(partPath(shared, name), { force: true });
    });
    await breathe();
  }
}

/** A copy that the user made needs its parts too, also after it has been moved away in its turn. */
function claimForCopies(folder: string, users: Users, deleted: ReadonlySet<string>): void {
  const claims = readClaims(folder);
  for (const owner of deleted) claims.delete(owner);
  let known: Set<string> | undefined;
  for (const [file, parts] of users) {
    const covers = (owner: string): boolean => parts?.every((name) => claims.get(owner)?.has(name)) === true;
    if (parts === null || covers(ownerOf(file)) || covers(EARLIER)) continue;
    // Another process has deleted it since it was read.
    if (isRecordedTurn(file) && isGone(file)) continue;
    // A turn that was only renamed still has its own claim.
    known ??= new Set([...claims.values()].map(copyOwner));
    if (!known.has(copyOwner(parts))) writeClaim(folder, copyOwner(parts), parts);
  }
}

async function sweepDeleted(folder: string): Promise<void> {
  const marks = (await entriesOf(folder)).filter((entry) => entry.isFile() && isDeleted(entry.name));
  if (marks.length === 0) return;
  const shared = sharedPath(folder);
  const listed = new Set(marks.map(({ name }) => basename(undeletedPath(name))));
  // Another sweep may have finished with a turn, and a backup of it been put back.
  const isReleased = (owner: string): boolean =>
    listed.has(owner) && existsSync(deletedPath(join(folder, owner)));
  const users = await usersOfParts(folder);
  // So that a power cut cannot bring back a turn whose parts are gone.
  await syncPath(folder);
  const freed = await withLock(shared, () => {
    if (sharedEntries(folder).length > 0)
      claimForCopies(folder, users, new Set([...listed].filter(isReleased)));
    return [...unionOf(readClaims(folder), isReleased)];
  });
  await removeParts(folder, freed, () => unionOf(readClaims(folder), (owner) => !isReleased(owner)));
  await withLock(shared, () => {
    const released = new Set([...listed].filter(isReleased));
    const files = [...released].map((owner) => deletedPath(join(folder, owner)));
    try {
      dropClaims(folder, released);
    } catch {
      // On a full disk, a pack can be written again only in the room that these take.
      for (const file of files) truncateSync(file);
      dropClaims(folder, released);
    }
    for (const file of files) rmSync(file);
  });
}

/** Removes what a killed compaction half wrote, and the folder once it has no part and no claim of a turn. */
async function tidyFolder(folder: string): Promise<void> {
  const shared = sharedPath(folder);
  const names = sharedEntries(folder);
  for (const path of names.filter((name) => DRAFT_NAME.test(name)).map((name) => join(shared, name))) {
    const changed = lstatSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity;
    if (Date.now() - changed >= LEFTOVER_MS) rmSync(path, { force: true });
  }
  const isSpent = (): boolean =>
    partsIn(folder).length === 0 && [...readClaims(folder).keys()].every((owner) => owner === EARLIER);
  if (!lstatSync(shared, { throwIfNoEntry: false })?.isDirectory() || !isSpent()) return;
  await withLock(shared, () => {
    if (!isSpent()) return;
    dropClaims(folder, new Set([EARLIER]));
    try {
      rmdirSync(shared);
    } catch {
      // It holds a file that is not Tokenscope's.
    }
  });
}

/** Finishes every deletion in the capture, also one that was killed. */
export async function sweepParts(folder: string): Promise<void> {
  await sweepDeleted(folder);
  await tidyFolder(folder);
}

/** Takes no more than the user was `shown`, and nothing that a file has come back for. Gives the bytes removed. */
export async function removeUnused(shown: UnusedParts): Promise<number> {
  const { folder } = shown;
  const shared = sharedPath(folder);
  const isHere = (owner: string): boolean => isRecordedTurn(owner) && !isGone(join(folder, owner));
  const { unused } = await usageOf(folder);
  const agreed = new Set(shown.parts);
  const parts = unused.parts.filter((name) => agreed.has(name));
  if (parts.length === 0) return 0;
  await removeParts(folder, parts, () => unionOf(readClaims(folder), isHere));
  await withLock(shared, () => {
    const left = new Set(partsIn(folder));
    const broken = new Set<string>();
    for (const [owner, claimed] of readClaims(folder)) {
      const remaining = [...claimed].filter((name) => left.has(name));
      if (remaining.length === claimed.size || isHere(owner)) continue;
      // A turn that has lost a part needs none of the others, but these two claims stand for many turns.
      if (owner === EARLIER) writeClaim(folder, owner, remaining);
      else if (!isPack(owner) || remaining.length === 0) broken.add(owner);
    }
    dropClaims(folder, broken);
  });
  await tidyFolder(folder);
  return unused.bytes - (await usageOf(folder)).unused.bytes;
}
