/** Finds the files in a capture that need its shared parts. They are known by their content, whatever their name. */
import type { Stats } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { isSame, readContent } from '../captures/inspect';
import { entriesOf } from '../captures/listing';
import { isDeleted, isLeftover, SHARED_FOLDER } from '../captures/names';
import { damagedIndex, partsOf, splitIndex, startsIndex } from './format';

/** A capture may be a folder with much else in it, so below it only likely names are opened, and only so far down. */
const MAX_DEPTH = 3;
const LIKELY_NAME = /\.(?:gz|jsonl)\b/;

/** By path. `null` for a file that cannot be read. */
export type Users = Map<string, readonly string[] | null>;

/** By capture, so that a round reads only the files that have changed. */
const remembered = new Map<string, Map<string, { stats: Stats; parts: string[] }>>();

async function partsUsedBy(file: string): Promise<string[]> {
  let head = Buffer.alloc(0);
  for await (const chunk of (await readContent(file)) as AsyncIterable<Buffer>) {
    head = Buffer.concat([head, chunk]);
    const split = splitIndex(head);
    if (split !== undefined) return partsOf(split.cuts);
  }
  if (startsIndex(head)) throw damagedIndex();
  return [];
}

async function* candidatesIn(folder: string, depth = 0): AsyncGenerator<string> {
  const entries = depth === 0 ? await entriesOf(folder) : await entriesOf(folder).catch(() => []);
  // That is a capture of its own.
  if (depth > 0 && entries.some(({ name }) => name === SHARED_FOLDER)) return;
  for (const entry of entries) {
    const { name } = entry;
    if (name === SHARED_FOLDER || isLeftover(name) || isDeleted(name)) continue;
    if (entry.isFile() && (depth === 0 || LIKELY_NAME.test(name))) yield join(folder, name);
    else if (entry.isDirectory() && depth < MAX_DEPTH && name !== 'node_modules')
      yield* candidatesIn(join(folder, name), depth + 1);
  }
}

export async function usersOfParts(capture: string): Promise<Users> {
  const before = remembered.get(capture);
  const now: NonNullable<typeof before> = new Map();
  const users: Users = new Map();
  for await (const file of candidatesIn(capture)) {
    try {
      const [stats, known] = [await lstat(file), before?.get(file)];
      const use = known && isSame(known.stats, stats) ? known : { stats, parts: await partsUsedBy(file) };
      now.set(file, use);
      if (use.parts.length > 0) users.set(file, use.parts);
    } catch {
      users.set(file, null);
    }
  }
  if (users.size > 0) remembered.set(capture, now);
  else remembered.delete(capture);
  return users;
}
