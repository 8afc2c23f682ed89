import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { TurnAnalysis } from '../../analysis/analyse';
import { TRACE_SUFFIX } from '../../trace/records';
import { SourceFile, type FileOptions } from './source-file';

/** Finished turns that stay in memory. The others are read again when they are asked for. */
const LOADED_TURNS = 4;
/** A folder's time of change can be this coarse, so a listing that is closer to it may have missed a file. */
const CLOCK_GRAIN_MS = 2500;

interface Entry {
  /** The file's name without `.gz`, which it keeps when it is compressed. */
  key: string;
  path: string;
  /** What it was when the turn was last read. */
  size: number | null;
  /** What stopped a reading in slices at that size. */
  failure?: Error;
}

/** The turn files of a capture folder, each read on demand. */
export class CaptureTurns {
  entries: Entry[] = [];
  /** From the least to the most recently used. */
  private readonly loaded = new Map<string, SourceFile>();
  /** A turn whose file was swapped, as by compression, stays on show until the new one has been read. */
  private readonly outgoing = new Map<string, SourceFile>();
  private nextToCheck = 0;
  private listed = { names: '', changedAt: NaN, settled: false };

  /** `onChange` gets the key of each turn whose file has changed. */
  constructor(
    private readonly folder: string,
    private readonly options: FileOptions,
    private readonly onChange: (key: string) => void,
  ) {
    this.list();
  }

  analysis(entry: Entry): TurnAnalysis | undefined {
    const { size } = statSync(entry.path);
    if (entry.failure && entry.size === size) throw entry.failure;
    entry.failure = undefined;
    entry.size = size;
    const file = this.loaded.get(entry.key) ?? new SourceFile(entry.path, this.options);
    this.loaded.delete(entry.key);
    this.loaded.set(entry.key, file);
    const finished = [...this.loaded].filter(
      ([, other]) => other.progress === null && other.reader.count > 0 && other.reader.hasEnded(0),
    );
    for (const [key] of finished.slice(0, -LOADED_TURNS)) this.loaded.delete(key);
    if (file.progress === null) this.outgoing.delete(entry.key);
    return (this.outgoing.get(entry.key) ?? file).reader.analysis(0);
  }

  get isReading(): boolean {
    return [...this.loaded.values()].some((file) => file.progress !== null);
  }

  progress({ key }: Entry): number | null {
    return this.outgoing.has(key) ? null : (this.loaded.get(key)?.progress ?? null);
  }

  poll(): boolean {
    let changed = this.list();
    // One slice a poll, for the turn that was asked for last.
    const next = [...this.loaded.values()].findLast((file) => file.progress !== null);
    for (const [key, file] of this.loaded) {
      if (file.progress !== null && file !== next) continue;
      try {
        if (!file.poll()) continue;
      } catch (error) {
        // Reading it again gives the error to whoever asks for the turn, unless it lies past the first slice.
        const entry = this.entries.find((other) => other.key === key);
        if (entry && file === next && error instanceof Error) entry.failure = error;
        this.loaded.delete(key);
      }
      this.onChange(key);
      changed = true;
    }
    return this.checkOneUnloaded() || changed;
  }

  /** Recovery and experiments append to finished turns. One look per poll finds that without a thousand. */
  private checkOneUnloaded(): boolean {
    const entry = this.entries[this.nextToCheck++ % Math.max(1, this.entries.length)];
    if (!entry || entry.size === null || this.loaded.has(entry.key)) return false;
    if (statSync(entry.path, { throwIfNoEntry: false })?.size === entry.size) return false;
    entry.size = null;
    this.onChange(entry.key);
    return true;
  }

  private list(): boolean {
    const files = this.newListing();
    if (files === null) return false;
    const names = new Map<string, string>();
    for (const name of files.sort()) {
      const key = name.replace(/\.gz$/, '');
      // While a turn is being compressed both files exist, and the plain one, which sorts first, is whole.
      if (key.endsWith(TRACE_SUFFIX) && !names.has(key)) names.set(key, name);
    }
    const known = new Map(this.entries.map((entry) => [entry.path, entry]));
    const before = this.entries;
    this.entries = [...names].map(([key, name]) => {
      const path = join(this.folder, name);
      const entry = known.get(path) ?? { key, path, size: null };
      known.delete(path);
      return entry;
    });
    if (known.size > 0) this.outgoing.clear();
    for (const { key } of known.values()) {
      const file = this.loaded.get(key);
      if (file?.progress === null && names.has(key)) this.outgoing.set(key, file);
      this.loaded.delete(key);
      this.onChange(key);
    }
    return known.size > 0 || before.length !== this.entries.length;
  }

  /** `null` where the folder holds what it did. */
  private newListing(): string[] | null {
    const { ctimeMs: changedAt } = statSync(this.folder);
    const before = this.listed;
    if (before.settled && changedAt === before.changedAt) return null;
    const settled = Date.now() - changedAt > CLOCK_GRAIN_MS;
    const files = readdirSync(this.folder);
    this.listed = { names: files.join('/'), changedAt, settled };
    return this.listed.names === before.names ? null : files;
  }
}
