import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { TurnAnalysis } from '../../analysis/analyse';
import { Failure } from '../../base/failure';
import { isGone, isTurnFile, readCurrent } from '../captures/names';
import { SourceFile, type FileOptions } from './source-file';
import type { TurnId } from '../../view/turn-source';
import { turnId } from './turn-id';
import type { StoredTurns, TurnEntry } from './stored-turns';

/** Finished turns that stay in memory. The others are read again when they are asked for. */
const LOADED_TURNS = 4;
/** A folder's time of change can be this coarse, so a listing that is closer to it may have missed a file. */
const CLOCK_GRAIN_MS = 2500;

interface TurnFileEntry {
  id: TurnId;
  /** As it was listed. */
  path: string;
  /** Where it was last found. That differs once it has been compressed since. */
  foundAt?: string;
  /** What it was when the turn was last read. */
  size: number | null;
  /** What stopped a reading in slices at that size. */
  failure?: Error;
}

/** The turn files of a capture folder, each read on demand. */
export class CaptureTurns implements StoredTurns {
  renumberings = 0;
  private entries: TurnFileEntry[] = [];
  /** From the least to the most recently used. No LRU cache, since a turn that is still growing must stay. */
  private readonly loaded = new Map<TurnId, SourceFile>();
  /** A turn whose file was swapped, as by compression, stays on show until the new one has been read. */
  private readonly outgoing = new Map<TurnId, SourceFile>();
  private nextToCheck = 0;
  private listed = { names: '', changedAt: NaN, settled: false };

  /** `onChange` gets the ID of each turn whose file has changed. */
  constructor(
    private readonly folder: string,
    private readonly options: FileOptions,
    private readonly onChange: (id: TurnId) => void,
  ) {
    this.list();
  }

  get count(): number {
    return this.entries.length;
  }

  entry(index: number): TurnEntry | undefined {
    const entry = this.entries[index];
    return (
      entry && {
        id: entry.id,
        path: entry.foundAt ?? entry.path,
        position: 0,
        analysis: () => this.analysis(entry),
      }
    );
  }

  private analysis(entry: TurnFileEntry): TurnAnalysis | undefined {
    try {
      return readCurrent(entry.path, (path) => this.analysisAt(entry, path));
    } catch (error) {
      // A deletion takes the turn's file before its shared parts, so a missing part ends here too.
      if (!isGone(entry.path)) throw error;
      const loaded = this.loaded.get(entry.id);
      if (loaded?.progress === null) return loaded.reader.analysis(0);
      throw new Failure('gone', 'It was deleted or moved while the capture was being read.', {
        cause: error,
      });
    }
  }

  private analysisAt(entry: TurnFileEntry, path: string): TurnAnalysis | undefined {
    const { size } = statSync(path);
    entry.foundAt = path;
    if (entry.failure && entry.size === size) throw entry.failure;
    entry.failure = undefined;
    entry.size = size;
    const file = this.loaded.get(entry.id) ?? new SourceFile(path, this.options);
    this.loaded.delete(entry.id);
    this.loaded.set(entry.id, file);
    const finished = [...this.loaded].filter(
      ([, other]) => other.progress === null && other.reader.count > 0 && other.reader.hasEnded(0),
    );
    for (const [id] of finished.slice(0, -LOADED_TURNS)) this.loaded.delete(id);
    if (file.progress === null) this.outgoing.delete(entry.id);
    return (this.outgoing.get(entry.id) ?? file).reader.analysis(0);
  }

  isReading(): boolean {
    return [...this.loaded.values()].some((file) => file.progress !== null);
  }

  progress(index?: number): number | null {
    const id = index === undefined ? undefined : this.entries[index]?.id;
    return id === undefined || this.outgoing.has(id) ? null : (this.loaded.get(id)?.progress ?? null);
  }

  poll(): boolean {
    let changed = this.list();
    // One slice a poll, for the turn that was asked for last.
    const next = [...this.loaded.values()].findLast((file) => file.progress !== null);
    for (const [id, file] of this.loaded) {
      if (file.progress !== null && file !== next) continue;
      try {
        if (!file.poll()) continue;
      } catch (error) {
        // Reading it again gives the error to whoever asks for the turn, unless it lies past the first slice.
        const entry = this.entries.find((other) => other.id === id);
        if (entry && file === next && error instanceof Error) entry.failure = error;
        this.loaded.delete(id);
      }
      this.onChange(id);
      changed = true;
    }
    return this.checkOneUnloaded() || changed;
  }

  /** Recovery and experiments append to finished turns. One look per poll finds that without a thousand. */
  private checkOneUnloaded(): boolean {
    const entry = this.entries[this.nextToCheck++ % Math.max(1, this.entries.length)];
    if (!entry || entry.size === null || this.loaded.has(entry.id)) return false;
    if (statSync(entry.foundAt ?? entry.path, { throwIfNoEntry: false })?.size === entry.size) return false;
    entry.size = null;
    this.onChange(entry.id);
    return true;
  }

  private list(): boolean {
    const files = this.options.listing?.() ?? this.newListing();
    if (files === null) return false;
    const names = new Map<TurnId, string>();
    for (const name of files.sort()) {
      // While a turn is being compressed both files exist, and the plain one, which sorts first, is whole.
      if (!names.has(turnId(name))) names.set(turnId(name), name);
    }
    const known = new Map(this.entries.map((entry) => [entry.path, entry]));
    const before = this.entries;
    this.entries = [...names].map(([id, name]) => {
      const path = join(this.folder, name);
      const entry = known.get(path) ?? { id, path, size: null };
      known.delete(path);
      return entry;
    });
    if (before.some(({ id }, index) => this.entries[index]?.id !== id)) this.renumberings++;
    if (known.size > 0) this.outgoing.clear();
    for (const { id } of known.values()) {
      const file = this.loaded.get(id);
      if (file?.progress === null && names.has(id)) this.outgoing.set(id, file);
      this.loaded.delete(id);
      this.onChange(id);
    }
    return known.size > 0 || before.length !== this.entries.length;
  }

  /** `null` where the folder holds what it did. */
  private newListing(): string[] | null {
    const { ctimeMs: changedAt } = statSync(this.folder);
    const before = this.listed;
    if (before.settled && changedAt === before.changedAt) return null;
    const settled = Date.now() - changedAt > CLOCK_GRAIN_MS;
    let files = this.turnFiles();
    // One listing can miss both names of a turn that is compressed while it runs.
    if (files.join('/') !== before.names) files = [...new Set([...files, ...this.turnFiles()])];
    this.listed = { names: files.join('/'), changedAt, settled };
    return this.listed.names === before.names ? null : files;
  }

  private turnFiles(): string[] {
    const entries = readdirSync(this.folder, { withFileTypes: true });
    return entries.flatMap((entry) => (isTurnFile(entry.name) && !entry.isDirectory() ? [entry.name] : []));
  }
}
