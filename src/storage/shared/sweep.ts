/** Finds which turns use which shared parts, to count the parts and to remove those that none uses. */
import { lstatSync, readdirSync, rmSync, type Stats } from 'node:fs';
import { lstat, rmdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { errorMessage, Failure } from '../../base/failure';
import { isSame, readContent } from '../captures/inspect';
import { entriesOf, unlessMissing, type StoredTurn } from '../captures/listing';
import { withLock } from '../captures/lock';
import { sharedPath } from '../captures/names';
import { damagedIndex, partPath, partsOf, splitIndex, startsIndex } from './format';

/** A copy that the user made beside a turn needs its parts too. */
const TRACE_NAME = /\.tokens\.jsonl(\.gz)?$/;
const PART_NAME = /^([\da-f]{32})\.gz(\.[\da-f]+\.part)?$/;
/** So that the lock is held briefly. */
const BATCH = 1000;
const ATTEMPTS = 20;

interface Part {
  name: string;
  bytes: number;
}

interface Use {
  stats: Stats;
  parts: Part[];
}

interface Uses {
  /** By the name of a turn's file. */
  turns: Map<string, Use>;
  parts: Map<string, Part>;
  /** Why some turn's parts are unknown. */
  problem?: string;
}

/** By capture, so that a round reads only the turns that have changed. */
const remembered = new Map<string, Uses>();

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

/** `null` for a capture that shares nothing. */
async function readUses(folder: string): Promise<Uses | null> {
  const shared = sharedPath(folder);
  const before = remembered.get(folder);
  remembered.delete(folder);
  if (!(await lstat(shared).catch(unlessMissing))?.isDirectory()) return null;
  const uses: Uses = { turns: new Map(), parts: new Map() };
  const sizeOf = (name: string): number =>
    lstatSync(partPath(shared, name), { throwIfNoEntry: false })?.size ?? 0;
  const partNamed = (name: string): Part =>
    uses.parts.get(name) ?? before?.parts.get(name) ?? { name, bytes: sizeOf(name) };
  for (const { name } of await entriesOf(folder)) {
    if (!TRACE_NAME.test(name)) continue;
    const file = join(folder, name);
    try {
      const [stats, known] = [await lstat(file), before?.turns.get(name)];
      let use = known && isSame(known.stats, stats) ? known : undefined;
      use ??= { stats, parts: stats.isFile() ? (await partsUsedBy(file)).map(partNamed) : [] };
      uses.turns.set(name, use);
      for (const part of use.parts) uses.parts.set(part.name, part);
    } catch (error) {
      if (lstatSync(file, { throwIfNoEntry: false }) !== undefined)
        uses.problem ??= `${file} cannot be read, and may need them (${errorMessage(error)}). Restore or delete it.`;
    }
  }
  remembered.set(folder, uses);
  return uses;
}

/** Counts each part once, with the turn that a budget would remove last. `turns` has the oldest first. */
export async function withSharedBytes(folder: string, turns: StoredTurn[]): Promise<StoredTurn[]> {
  const uses = await readUses(folder);
  if (uses === null) return turns;
  const counted = new Set<string>();
  const copies = turns.map((turn) => ({ ...turn }));
  for (const turn of copies.toSorted((a, b) => Number(a.kept) - Number(b.kept)).reverse()) {
    for (const { name, bytes } of uses.turns.get(basename(turn.file))?.parts ?? []) {
      if (!counted.has(name)) turn.bytes += bytes;
      counted.add(name);
    }
  }
  return copies;
}

/** A turn is only ever compacted under the lock that the caller holds. */
function isCurrent(folder: string, { turns }: Uses): boolean {
  return readdirSync(folder).every((name) => {
    if (!name.endsWith('.gz') || !TRACE_NAME.test(name)) return true;
    const known = turns.get(name);
    return (
      known !== undefined && isSame(known.stats, lstatSync(join(folder, name), { throwIfNoEntry: false }))
    );
  });
}

/** Removes the parts that no turn uses. A young one may belong to a turn that is being compacted or copied in. */
export async function sweepParts(folder: string, olderThanMs = 0): Promise<void> {
  const shared = sharedPath(folder);
  for (let attempts = 0; attempts < ATTEMPTS;) {
    const uses = await readUses(folder);
    if (uses === null) return;
    const unused: string[] = [];
    for (const entry of await entriesOf(shared)) {
      const [, name, draft] = PART_NAME.exec(entry.name) ?? [];
      if (name === undefined || !entry.isFile() || (draft === undefined && uses.parts.has(name))) continue;
      const path = join(shared, entry.name);
      const changed = olderThanMs > 0 ? ((await lstat(path).catch(unlessMissing))?.ctimeMs ?? 0) : 0;
      if (Date.now() - changed >= olderThanMs && unused.push(path) === BATCH) break;
    }
    if (unused.length > 0 && uses.problem !== undefined)
      throw new Failure('disk', `Shared text that seems unused stays in ${shared}: ${uses.problem}`);
    const swept =
      unused.length === 0 ||
      (await withLock(shared, () => {
        if (!isCurrent(folder, uses)) return false;
        for (const path of unused) rmSync(path, { force: true });
        return true;
      }));
    if (!swept) attempts++;
    else if (unused.length < BATCH) {
      if (uses.parts.size === 0)
        await rmdir(shared).then(
          () => remembered.delete(folder),
          () => undefined,
        );
      return;
    }
  }
  throw new Failure('in-use', `Unused text stays in ${shared} for now, as the capture is being compacted.`);
}
