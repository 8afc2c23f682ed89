/** A file and a capture folder behind one face. */
import type { TurnAnalysis } from '../../analysis/analyse';
import type { SourceFile } from './source-file';
import type { Summaries } from './summaries';
import type { TurnId } from '../../view/turn-source';
import { turnId } from './turn-id';

/** One turn's place in a file or a folder. */
export interface TurnEntry {
  id: TurnId;
  path: string;
  /** Which of that file's turns it is. */
  position: number;
  analysis(): TurnAnalysis | undefined;
  /** Where that is known with no analysis. */
  ended?: boolean;
}

export interface StoredTurns {
  readonly count: number;
  entry(index: number): TurnEntry | undefined;
  poll(): boolean;
  isReading(): boolean;
  progress(index?: number): number | null;
  readonly replacements?: number;
  readonly renumberings?: number;
  finish?(): void;
}

type FileTurns = Pick<SourceFile, 'reader' | 'poll' | 'finish' | 'replacements' | 'progress'> & {
  path?: string;
};

export function turnsOfFile(path: string, source: FileTurns): StoredTurns {
  return {
    get count() {
      return source.reader.count;
    },
    get replacements() {
      return source.replacements;
    },
    entry(index) {
      const { reader } = source;
      if (!(index >= 0 && index < reader.count)) return undefined;
      return {
        id: turnId(path, index),
        path: source.path ?? path,
        position: index,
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

export function forgetting(path: string, summaries: Summaries): (index?: number) => void {
  return (index) => (index === undefined ? summaries.clear() : summaries.delete(turnId(path, index)));
}
