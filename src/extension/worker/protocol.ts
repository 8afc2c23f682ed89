/** What the extension host and an analysis worker say to each other. One worker holds one transcript. */
import type { AnalysisOptions } from '../../turn/options';
import type { Finding, TurnSummary } from '../../turn/types';
import type { TurnId } from '../../view/turn-source';

/** A transcript to follow, or an unreadable one to wait for. */
export interface WorkerOptions {
  path: string;
  awaited?: true;
  analysis?: AnalysisOptions;
}

/** A turn and perhaps a token or a character in it. */
export interface Place {
  /** `null` is the newest. */
  turn: TurnId | null;
  token?: number;
  offset?: number;
}

export type Headline = Pick<
  Finding,
  'id' | 'rule' | 'severity' | 'cause' | 'proven' | 'message' | 'advice' | 'token' | 'range'
>;

export interface TurnRow {
  id: TurnId;
  file: string;
  /** Which of that file's turns it is. */
  turn: number;
  /** `null` until the turn has been analysed. */
  summary: (Omit<TurnSummary, 'findings'> & { headlines: Headline[] }) | null;
}

export type ToWorker =
  | { type: 'reread'; analysis: AnalysisOptions }
  | { type: 'open-view'; view: number }
  | { type: 'close-view'; view: number }
  | { type: 'from-view'; view: number; message: unknown }
  | { type: 'reveal'; view: number; place: Place };

export type FromWorker =
  | { type: 'alive' }
  | { type: 'unreadable'; message: string }
  | { type: 'readable' }
  | { type: 'to-view'; view: number; message: unknown }
  | { type: 'turns'; count: number; changed: [index: number, row: TurnRow][] };

export const HEARTBEAT_MS = 500;
