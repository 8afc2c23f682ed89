/** A run's port is not known beforehand, so each run leaves a note from which an editor finds it. */
import { mkdirSync, readdirSync, readFileSync, rmSync, watch } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { sync as writeAtomically } from 'write-file-atomic';
import { asObject, parseJson } from '../../base/json';
import { proxyStatus, type ProxyStatus } from '../../proxy/control/client';
import { count, text } from '../../trace/fields';
import { dataFolder } from '../data-folder';

const NOTE = v.object({ pid: count, port: count, cwd: text });

type RunNote = v.InferOutput<typeof NOTE>;

export interface Running {
  proxy: ProxyStatus;
  /** The agent's working folder. */
  cwd: string;
}

function notesFolder(): string {
  const folder = dataFolder('running');
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return asObject(error)?.code !== 'ESRCH';
  }
}

/** Gives the function that takes the note back. */
export function announceRun(port: number): () => void {
  const note: RunNote = { pid: process.pid, port, cwd: process.cwd() };
  const file = join(notesFolder(), `${Date.now()}-${note.pid}.json`);
  writeAtomically(file, JSON.stringify(note), { mode: 0o600, fsync: false });
  return () => rmSync(file, { force: true });
}

function readNote(file: string): RunNote | undefined {
  try {
    return v.parse(NOTE, parseJson(readFileSync(file, 'utf8')));
  } catch {
    return undefined;
  }
}

/** The newest first. It removes the notes of runs that were killed. */
export async function runningNow(): Promise<Running[]> {
  const folder = notesFolder();
  const names = readdirSync(folder).filter((name) => name.endsWith('.json'));
  const found: Running[] = [];
  for (const file of names.sort().map((name) => join(folder, name))) {
    const note = readNote(file);
    if (note === undefined) continue;
    if (!isAlive(note.pid)) {
      rmSync(file, { force: true });
      continue;
    }
    const proxy = await proxyStatus(note.port);
    if (proxy?.pid === note.pid) found.unshift({ proxy, cwd: note.cwd });
  }
  return found;
}

/** Gives the function that ends the watch. */
export function watchRunning(onChange: () => void): () => void {
  const watcher = watch(notesFolder(), onChange).on('error', () => undefined);
  return () => watcher.close();
}
