import type { AnalysisOptions } from '../../turn/options';
import type { Upstream } from '../../backends/client';
import type { TurnId } from '../../view/turn-source';

export interface TurnRef {
  /** A file or a capture folder. */
  path: string;
  /** With none, the turn with the first fault, or else the last. */
  turn?: TurnId;
  analysis?: AnalysisOptions;
}

export type CompareJob =
  | { name: 'list'; of: TurnRef }
  /** A trace under one of `ownFolders` keeps the result. The user's own files are left as they are. */
  | { name: 'compare'; a: TurnRef; b: TurnRef; ownFolders: string[] }
  | { name: 'rerun'; a: TurnRef; upstream: Upstream; model?: string; dir: string };

export interface TurnChoice {
  turn: TurnId;
  label: string;
  detail: string;
}

export interface CompareResults {
  list: TurnChoice[];
  /** The page. */
  compare: string;
  /** The new trace. */
  rerun: string;
}
