import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { TurnAnalysis } from '../analysis/analyse';
import type { AnalysisOptions } from '../analysis/options';
import { TRACE_SUFFIX } from '../trace/records';
import { SourceFile } from './source-file';

/** Finished turns that stay in memory. The others are read again when they are asked for. */
const LOADED_TURNS = 4;

interface Entry {
  /** The file's name without `.gz`, which it keeps when it is compressed. */
  key: string;
  path: string;
  /** What it was when the turn was last read. */
  size: number | null;
}

/** The turn files of a capture folder, each read on demand. */
export class CaptureTurns {
  entries: Entry[] = [];
  /** From the least to the most recently used. */
  private readonly loaded = new Map<string, SourceFile>();
  private nextToCheck = 0;

  /** `onChange` gets the key of each turn whose file has changed. */
  constructor(
    private readonly folder: string,
    private readonly follow: boolean,
    private readonly onChange: (key: string) => void,
    private readonly options?: AnalysisOptions,
  ) {
    this.list();
  }

  analysis(entry: Entry): TurnAnalysis | undefined {
    entry.size = statSync(entry.path).size;
    const file =
      this.loaded.get(entry.key) ??
      new SourceFile(entry.path, { follow: this.follow, analysis: this.options });
    this.loaded.delete(entry.key);
    this.loaded.set(entry.key, file);
    const finished = [...this.loaded].filter(
      ([, other]) => other.reader.count > 0 && other.reader.hasEnded(0),
    );
    for (const [key] of finished.slice(0, -LOADED_TURNS)) this.loaded.delete(key);
    return file.reader.analysis(0);
  }

  poll(): boolean {
    let changed = this.list();
    for (const [key, file] of this.loaded) {
      try {
        if (!file.poll()) continue;
      } catch {
        // Reading it again gives the error to whoever asks for the turn.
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
    const names = new Map<string, string>();
    for (const name of readdirSync(this.folder).sort()) {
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
    for (const { key } of known.values()) {
      this.loaded.delete(key);
      this.onChange(key);
    }
    return known.size > 0 || before.length !== this.entries.length;
  }
}
