/** A file and a capture folder behind one face. */
import type { TurnAnalysis } from '../../analysis/analyse';
import type { CaptureTurns } from './capture-turns';
import type { SourceFile } from './source-file';
import type { Summaries } from './summaries';

/** One turn's place in a file or a folder. */
export interface Slot {
  key: string;
  path: string;
  analysis(): TurnAnalysis | undefined;
  /** Where that is known with no analysis. */
  ended?: boolean;
}

export interface Backing {
  readonly count: number;
  slot(index: number): Slot | undefined;
  poll(): boolean;
  isReading(): boolean;
  progress(index?: number): number | null;
  readonly replacements?: number;
  finish?(): void;
}

type TurnList = Pick<SourceFile, 'reader' | 'poll' | 'finish' | 'replacements' | 'progress'>;

export function listBacking(path: string, source: TurnList): Backing {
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
    isReading: () => source.progress !== null,
    progress: () => source.progress,
    finish: () => source.finish(),
  };
}

export function forgetting(summaries: Summaries): (index?: number) => void {
  return (index) => (index === undefined ? summaries.clear() : summaries.delete(String(index)));
}

export function captureBacking(capture: CaptureTurns): Backing {
  return {
    get count() {
      return capture.entries.length;
    },
    slot(index) {
      const entry = capture.entries[index];
      return entry && { key: entry.key, path: entry.path, analysis: () => capture.analysis(entry) };
    },
    poll: () => capture.poll(),
    isReading: () => capture.isReading,
    progress(index) {
      const entry = index === undefined ? undefined : capture.entries[index];
      return entry ? capture.progress(entry) : null;
    },
  };
}
