import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { TurnAnalysis } from '../analysis/analyse';
import type { AnalysisOptions } from '../analysis/options';
import type { AnalysedTurn, TurnSource, TurnSummary } from '../analysis/types';
import { asObject, errorMessage } from '../trace/json';
import { CaptureTurns } from './capture-turns';
import { SourceFile, TurnReader } from './source-file';
import { Summaries } from './summaries';

export interface OpenOptions {
  /** Whether the file may still be growing. On by default. */
  follow?: boolean;
  analysis?: AnalysisOptions;
}

/** One turn's place in a file or a folder. */
interface Slot {
  key: string;
  path: string;
  analysis(): TurnAnalysis | undefined;
}

interface Backing {
  readonly count: number;
  slot(index: number): Slot | undefined;
  poll(): boolean;
}

const FILE_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: 'There is no such file or folder.',
  EACCES: 'Permission is denied.',
};

function cannotRead(path: string, error: unknown): Error {
  const why = FILE_ERRORS[String(asObject(error)?.code)] ?? errorMessage(error);
  return new Error(`Cannot read ${path}. ${why}`, { cause: error });
}

function listBacking(
  path: string,
  source: { readonly turns: readonly TurnAnalysis[] },
  poll: () => boolean,
): Backing {
  return {
    get count() {
      return source.turns.length;
    },
    slot: (index) => source.turns[index] && { key: String(index), path, analysis: () => source.turns[index] },
    poll,
  };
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
    private readonly summaries = new Summaries(),
  ) {}

  static open(given: string, { follow = true, analysis }: OpenOptions = {}): Transcript {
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
      const file = new SourceFile(path, follow, analysis);
      const poll = (): boolean => {
        const changed = file.poll();
        if (changed) summaries.clear();
        return changed;
      };
      return new Transcript(basename(path), listBacking(path, file, poll), summaries);
    } catch (error) {
      throw cannotRead(given, error);
    }
  }

  static async fromStream(
    title: string,
    chunks: AsyncIterable<Uint8Array>,
    analysis?: AnalysisOptions,
  ): Promise<Transcript> {
    const reader = new TurnReader(analysis);
    try {
      for await (const chunk of chunks) reader.push(chunk);
      reader.end();
    } catch (error) {
      throw cannotRead(title, error);
    }
    return new Transcript(
      title,
      listBacking(title, reader, () => false),
    );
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
      return this.backing.poll();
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
