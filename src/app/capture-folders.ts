/** Names, makes and lists the capture folders under one root. */
import { mkdir, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { unlessMissing } from '../storage/captures/listing';
import { isTurnFile, plainPath } from '../storage/captures/names';

export interface Capture {
  path: string;
  turnCount: number;
}

const NAME = /^(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)-(\d{3})Z_(.*)$/;

/** The name sorts by time, and is valid on every file system. */
export async function createCapture(root: string, upstream: string, now = new Date()): Promise<string> {
  const { hostname, port } = new URL(upstream);
  const server = hostname.replace(/[^\w.-]+/g, '-') + (port === '' ? '' : `_${port}`);
  const path = join(root, `${now.toISOString().replace(/[:.]/g, '-')}_${server}`);
  await mkdir(path, { recursive: true, mode: 0o700 });
  return path;
}

/** A folder that someone else named keeps its name as its title. */
export function describeCapture(path: string): { title: string; server: string | null } {
  const name = basename(path);
  const started = new Date(name.replace(NAME, '$1:$2:$3.$4Z'));
  const server = NAME.exec(name)?.[5];
  if (server === undefined || Number.isNaN(started.getTime())) return { title: name, server: null };
  return {
    title: started.toLocaleString(undefined, {
      month: 'short',
      day: 'numeric',
      hour: 'numeric',
      minute: '2-digit',
    }),
    server: server.replace(/_(\d+)$/, ':$1'),
  };
}

async function countTurns(path: string): Promise<number> {
  const names = await readdir(path).catch(() => []);
  // A turn has two files while it is compressed.
  return new Set(names.filter(isTurnFile).map(plainPath)).size;
}

/** The newest first. A folder with no turns is left out. */
export async function listCaptures(...roots: string[]): Promise<Capture[]> {
  const paths: string[] = [];
  for (const root of new Set(roots))
    for (const name of (await readdir(root).catch(unlessMissing)) ?? []) paths.push(join(root, name));
  paths.sort((a, b) => (basename(a) < basename(b) ? 1 : -1));
  const captures = await Promise.all(
    paths.map(async (path) => ({ path, turnCount: await countTurns(path) })),
  );
  return captures.filter((capture) => capture.turnCount > 0);
}
