/** How much room a capture's shared parts take, and for whom. */
import { lstatSync } from 'node:fs';
import { storedTurns, type StoredTurn } from '../captures/listing';
import { sharedPath } from '../captures/names';
import { claimFiles, partsIn } from './claim-files';
import { claimsOf, EARLIER, ownerOf } from './claims';
import { partPath } from './format';
import { usersOfParts } from './users';

export interface CountedTurn extends StoredTurn {
  /** How much of `bytes` would stay after its removal, because a turn that is not here may need it. */
  lastingBytes?: number;
}

/** Parts that no file in the capture needs, though one that was moved away may. */
export interface UnusedParts {
  folder: string;
  parts: string[];
  bytes: number;
}

export interface Usage {
  /** The oldest first. Each part counts once, with the turn that a budget would remove last. */
  turns: CountedTurn[];
  unused: UnusedParts;
}

/** By capture and part. A part's content never changes. */
const remembered = new Map<string, Map<string, number>>();

function partSizes(folder: string): Map<string, number> {
  const before = remembered.get(folder);
  const sizes = new Map<string, number>();
  for (const name of partsIn(folder)) {
    const size =
      before?.get(name) ?? lstatSync(partPath(sharedPath(folder), name), { throwIfNoEntry: false })?.size;
    if (size !== undefined) sizes.set(name, size);
  }
  if (sizes.size > 0) remembered.set(folder, sizes);
  else remembered.delete(folder);
  return sizes;
}

/** `listed` saves a second listing. Its turns get their parts' bytes. */
export async function usageOf(folder: string, listed?: StoredTurn[]): Promise<Usage> {
  // First, since a part is written only after its claim.
  const sizes = partSizes(folder);
  const turns: CountedTurn[] = listed ?? (await storedTurns(folder));
  if (sizes.size === 0) return { turns, unused: { folder, parts: [], bytes: 0 } };
  const files = claimFiles(folder);
  const claims = claimsOf(files);
  const claimBytes = new Map(
    files.flatMap((file) =>
      [...file.claims.keys()].map((owner) => [owner, Math.ceil(file.stats.size / file.claims.size)]),
    ),
  );
  const users = await usersOfParts(folder);
  const here = new Set(turns.map(({ file }) => ownerOf(file)));
  const lasting = new Set([...claims].flatMap(([owner, parts]) => (here.has(owner) ? [] : [...parts])));
  const left = new Map(sizes);
  for (const turn of turns.toSorted((a, b) => Number(a.kept) - Number(b.kept)).reverse()) {
    const [claim, used] = [claims.get(ownerOf(turn.file)), users.get(turn.file)];
    turn.bytes += claimBytes.get(ownerOf(turn.file)) ?? 0;
    // With neither an index nor a claim, a turn may need any part from before there were claims.
    const unknown = used === null && !claim ? (claims.get(EARLIER) ?? sizes.keys()) : [];
    for (const name of [...(claim ?? []), ...(used ?? []), ...unknown]) {
      const bytes = left.get(name) ?? 0;
      left.delete(name);
      turn.bytes += bytes;
      if (!claim || lasting.has(name)) turn.lastingBytes = (turn.lastingBytes ?? 0) + bytes;
    }
  }
  for (const parts of users.values()) for (const name of parts ?? []) left.delete(name);
  const bytes = [...left.values()].reduce((sum, size) => sum + size, 0);
  return { turns, unused: { folder, parts: [...left.keys()], bytes } };
}
