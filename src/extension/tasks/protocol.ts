/** What the extension host and a task's thread say to each other. One thread does one job. */
import type { AnalysisOptions } from '../../turn/options';
import type { Upstream } from '../../backends/client';
import type { ActionOf } from '../../view/actions';

/** A turn on disk. */
export interface Target {
  file: string;
  /** Which of the file's turns. */
  turn: number;
  /** The file stands in for one that is not on this disk, so what is written to it would be lost. */
  temporary?: boolean;
  /** How the timeline reads it, so that a task sees the same findings. */
  analysis?: AnalysisOptions;
}

export type Job =
  | (ActionOf<'recover' | 'prove' | 'branch'> & { upstream: Upstream })
  | { name: 'attachGrammar'; gbnf: string }
  /** Recovery that nobody clicked for, which has nothing to say about a turn that it cannot help. */
  | { name: 'recover'; upstream: Upstream; ifNeeded: true };

export interface Folders {
  /** Nothing in it is written to. */
  bundled: string;
  copies: string;
}

export interface TaskOptions {
  job: Job;
  target: Target;
  folders: Folders;
}

export interface TaskResult {
  /** Where the result went: the target's file, or a copy. */
  file: string;
  /** `null` if there was nothing to do. */
  summary: string | null;
}

export type FromTask =
  | { type: 'progress'; message: string; fraction: number | null }
  | { type: 'done'; result: TaskResult }
  | { type: 'failed'; message: string };
