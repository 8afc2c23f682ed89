/** Keeps appending, keeping, swapping and removing a turn apart, across threads and processes. */
import { lstatSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lockSync } from 'proper-lockfile';
import { asObject } from '../../base/json';
import { isRecordedTurn, plainPath, SHARED_FOLDER } from './names';

/** A lock is held for a few system calls, so one this old belongs to a process that was killed. */
const STALE_MS = 20_000;
const RETRY_MS = 10;

type Release = () => void;

/** Makes the folder `path.lock`, or gives null while another holds it. */
function acquire(path: string, stale: number): Release | null {
  try {
    return lockSync(path, { realpath: false, stale, update: STALE_MS });
  } catch (error) {
    // Where nothing can be made, nothing is compressed either, and a full disk must not prevent a removal.
    return asObject(error)?.code === 'ELOCKED' ? null : () => undefined;
  }
}

function holding<T>(release: Release, step: () => T): T {
  try {
    return step();
  } finally {
    release();
  }
}

function isStale(lock: string): boolean {
  const held = lstatSync(lock, { throwIfNoEntry: false });
  return held !== undefined && Math.abs(Date.now() - held.mtimeMs) > STALE_MS;
}

/**
 * The library's own takeover looks and then removes, so the slower of two processes removes the fresh lock of the
 * faster. Here both steps are under a second lock.
 */
export function removeStaleLock(lock: string): void {
  const release = isStale(lock) ? acquire(lock, STALE_MS) : null;
  if (release === null) return;
  holding(release, () => {
    if (isStale(lock)) rmSync(lock, { recursive: true, force: true });
  });
}

function tryLock(file: string): Release | null {
  if (!isRecordedTurn(file) && basename(file) !== SHARED_FOLDER) return () => undefined;
  removeStaleLock(`${plainPath(file)}.lock`);
  return acquire(plainPath(file), Infinity);
}

/** All or none, so that no two holders wait for each other. */
function tryLocks([file, ...others]: string[]): Release | null {
  if (file === undefined) return () => undefined;
  const first = tryLock(file);
  const rest = first && tryLocks(others);
  if (first && rest) return () => holding(first, rest);
  first?.();
  return null;
}

/** Locks turns, or a capture's shared parts. `step` is synchronous, so that a thread never waits for itself. */
export async function withLock<T>(files: string | string[], step: () => T): Promise<T> {
  for (;;) {
    const release = tryLocks([files].flat());
    if (release !== null) return holding(release, step);
    await sleep(RETRY_MS);
  }
}

/** For workers and the command line, which may wait in place. */
export function withLockSync<T>(file: string, step: () => T): T {
  for (;;) {
    const release = tryLock(file);
    if (release !== null) return holding(release, step);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
  }
}
