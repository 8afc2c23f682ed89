/** Keeps appending, keeping, swapping and removing a turn apart, across threads and processes. */
import { closeSync, lstatSync, openSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { asObject } from '../../base/json';
import { isRecordedTurn, plainPath } from './names';

/** A lock is held for a few system calls, so one this old belongs to a process that was killed. */
const STALE_MS = 20_000;
const RETRY_MS = 10;

/** Gives the way to release it, or null while another holds it. */
function tryLock(file: string): (() => void) | null {
  if (!isRecordedTurn(file)) return () => undefined;
  const lock = `${plainPath(file)}.lock`;
  const release = (): void => rmSync(lock, { force: true });
  try {
    closeSync(openSync(lock, 'wx', 0o600));
    return release;
  } catch (error) {
    // Where no file can be made, none is compressed either, and a full disk must not prevent a removal.
    if (asObject(error)?.code !== 'EEXIST') return () => undefined;
    const held = lstatSync(lock, { throwIfNoEntry: false });
    if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_MS) release();
    return null;
  }
}

function holding<T>(release: () => void, step: () => T): T {
  try {
    return step();
  } finally {
    release();
  }
}

/** `step` is synchronous, so that a thread never waits for itself. */
export async function withLock<T>(file: string, step: () => T): Promise<T> {
  for (;;) {
    const release = tryLock(file);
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
