import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { TurnAnalysis } from '../analysis/analyse';
import type { AnalysedTurn, TurnSource, TurnSummary } from '../analysis/types';
import { asObject, errorMessage } from '../trace/json';
import { CaptureTurns } from './capture-turns';
import { SourceFile, type FileOptions } from './source-file';
import { Summaries } from './summaries';
import { TurnReader } from './turn-reader';

export type OpenOptions = FileOptions;

/** One turn's place in a file or a folder. */
interface Slot {
  key: string;
  path: string;
  analysis(): TurnAnalysis | undefined;
  /** Where that is known with no analysis. */
  ended?: boolean;
}

interface Backing {
  readonly count: number;
  slot(index: number): Slot | undefined;
  poll(): boolean;
  readonly replacements?: number;
  finish?(): void;
}

const FILE_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: 'There is no such file or folder.',
  EACCES: 'Permission is denied.',
};

function cannotRead(path: string, error: unknown): Error {
  const why = FILE_ERRORS[String(asObject(error)?.code)] ?? errorMessage(error);
  return new Error(`Cannot read ${path}. ${why}`, { cause: error });
}

type TurnList = Pick<SourceFile, 'reader' | 'poll' | 'finish' | 'replacements'>;

function listBacking(path: string, source: TurnList): Backing {
  return {
    get count() {
      return source.reader.count;
    },
    get replacements() {
      return source.replacements;
    },
    slot(index) {
      const { reader } = source;
      if (!(index >= 0 && index < reader.count)) return undefined;
      return {
        key: String(index),
        path,
        analysis: () => reader.analysis(index),
        ended: reader.hasEnded(index),
      };
    },
    poll: () => source.poll(),
    finish: () => source.finish(),
  };
}

function forgetting(summaries: Summaries): (index?: number) => void {
  return (index) => (index === undefined ? summaries.clear() : summaries.delete(String(index)));
}

function captureBacking(capture: CaptureTurns): Backing {
  return {
    get count() {
      return capture.entries.length;
    },
    slot(index) {
      const entry = capture.entries[index];
      return entry && { ...entry, analysis: () => capture.analysis(entry) };
    },
    poll: () => capture.poll(),
  };
}

/** A file or a capture folder, opened for reading. Live view and replay both go through here. */
export class Transcript implements TurnSource {
  /** Why the last `poll` could not read on. */
  problem: string | null = null;

  private constructor(
    readonly title: string,
    private readonly backing: Backing,
    private readonly summaries: Summaries,
  ) {}

  static open(given: string, options: OpenOptions = {}): Transcript {
    const { follow = true, analysis } = options;
    const path = resolve(given);
    const summaries = new Summaries();
    try {
      if (statSync(path).isDirectory()) {
        const capture = new CaptureTurns(
          path,
          follow,
          (key) => {
            summaries.delete(key);
          },
          analysis,
        );
        return new Transcript(basename(path), captureBacking(capture), summaries);
      }
      const file = new SourceFile(path, options, forgetting(summaries));
      return new Transcript(basename(path), listBacking(path, file), summaries);
    } catch (error) {
      throw cannotRead(given, error);
    }
  }

  /** `onProgress` is called after each chunk and each quiet spell, with what there is so far. */
  static async fromStream(
    title: string,
    chunks: AsyncIterable<Uint8Array>,
    { analysis, quietMs }: OpenOptions = {},
    onProgress?: (transcript: Transcript) => void,
  ): Promise<Transcript> {
    const summaries = new Summaries();
    const reader = new TurnReader(analysis, forgetting(summaries));
    const source = { reader, replacements: 0, poll: () => false, finish: () => reader.end() };
    const transcript = new Transcript(title, listBacking(title, source), summaries);
    const pause = (): void => {
      try {
        reader.pause();
      } catch (error) {
        transcript.problem = cannotRead(title, error).message;
      }
      onProgress?.(transcript);
    };
    const quiet = quietMs === undefined ? undefined : setTimeout(pause, quietMs);
    try {
      for await (const chunk of chunks) {
        reader.push(chunk);
        quiet?.refresh();
        onProgress?.(transcript);
      }
      reader.end();
    } catch (error) {
      throw cannotRead(title, error);
    } finally {
      clearTimeout(quiet);
    }
    return transcript;
  }

  /** How often the file was emptied or swapped for another, so that its turns began anew. */
  get replacements(): number {
    return this.backing.replacements ?? 0;
  }

  get turnCount(): number {
    return this.backing.count;
  }

  turn(index: number): AnalysedTurn {
    const slot = this.slot(index);
    try {
      // A file that the recorder has only just made has no record yet.
      const turn = (slot.analysis() ?? new TurnAnalysis()).result();
      if (!this.summaries.has(slot.key)) this.summaries.add(slot.key, turn);
      return this.summaries.counted(turn, this.turnCount);
    } catch (error) {
      throw cannotRead(slot.path, error);
    }
  }

  /** For work that needs the turn's evidence too. */
  analysis(index: number): TurnAnalysis {
    return this.slot(index).analysis() ?? new TurnAnalysis();
  }

  /** Whether the turn is as it was when it was last analysed. */
  isUnchanged(index: number): boolean {
    return this.summaries.has(this.slot(index).key);
  }

  hasEnded(index: number): boolean {
    return this.slot(index).ended ?? !(this.summary(index)?.live ?? this.turn(index).end === null);
  }

  /** Stops following a file, and takes what it holds as the whole. */
  finish(): void {
    try {
      this.backing.finish?.();
    } catch (error) {
      throw cannotRead(this.title, error);
    }
  }

  summary(index: number): TurnSummary | null {
    const summary = this.summaries.get(this.backing.slot(index)?.key ?? '');
    return summary ? this.summaries.counted(summary, this.turnCount) : null;
  }

  /** Analyses the newest turn that has no summary. False when there is none. */
  summariseNext(): boolean {
    let index = this.turnCount - 1;
    while (index >= 0 && this.summaries.has(this.slot(index).key)) index--;
    if (index < 0) return false;
    try {
      this.turn(index);
    } catch {
      this.summaries.addUnreadable(this.slot(index).key);
    }
    return true;
  }

  /** Reads what was appended or added, and says whether anything was. A file that is gone keeps what it had. */
  poll(): boolean {
    try {
      const changed = this.backing.poll();
      if (changed) this.problem = null;
      return changed;
    } catch (error) {
      this.problem = cannotRead(this.title, error).message;
      return false;
    }
  }

  fileOf(index: number): string {
    return this.slot(index).path;
  }

  indexOfFile(path: string): number {
    const wanted = resolve(path).replace(/\.gz$/, '');
    for (let index = this.turnCount - 1; index >= 0; index--) {
      if (this.fileOf(index).replace(/\.gz$/, '') === wanted) return index;
    }
    return -1;
  }

  private slot(index: number): Slot {
    const slot = this.backing.slot(index);
    if (slot === undefined) throw new Error(`${this.title} has no turn ${index + 1}.`);
    return slot;
  }
}
