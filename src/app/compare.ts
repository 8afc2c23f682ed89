/** Comparing two turns, and running one again elsewhere. */
import { randomUUID } from 'node:crypto';
import { sep } from 'node:path';
import { isFault, summarise } from '../turn/summary';
import type { AnalysedTurn } from '../turn/types';
import { compareTurns, comparisonRecord } from '../compare/compare';
import { comparisonPage } from '../compare/page';
import { rerunTurn } from '../experiments/rerun';
import { addExperiment } from '../experiments/tasks';
import { setKept } from '../storage/captures/kept';
import { isRecordedTurn } from '../storage/captures/names';
import { notableTurn, indexOfTurn, TURN_GONE, type TurnId } from '../view/turn-source';
import { Transcript } from '../storage/reading/transcript';
import { Failure } from '../base/failure';
import type { Comparison } from '../compare/types';
import type { Upstream } from '../backends/client';
import type { AnalysisOptions } from '../turn/options';
import type { Control } from './experiments/experiment';

export interface TurnRef {
  /** A file or a capture folder. */
  path: string;
  /** With none, the turn with the first fault, or else the last. */
  turn?: TurnId;
  analysis?: AnalysisOptions;
}

export interface TurnChoice {
  turn: TurnId;
  label: string;
  detail: string;
}

/** One of the two turns. */
export interface Side {
  turn: AnalysedTurn;
  name: string;
  file: string;
}

/** More than anyone scrolls through, and each must be analysed. */
const LISTED_TURNS = 200;

export function sideOf(transcript: Transcript, index: number, title = transcript.title): Side {
  const name = transcript.turnCount > 1 ? `${title}, turn ${index + 1}` : title;
  return { turn: transcript.turn(index), name, file: transcript.fileOf(index) };
}

export function compareSides(a: Side, b: Side): Comparison {
  return compareTurns({ a: a.turn, b: b.turn }, { a: a.name, b: b.name });
}

/** Keeps it in A's trace, for that turn's bug report. */
export function saveComparison(a: Side, comparison: Comparison): void {
  addExperiment(a.file, comparisonRecord(comparison));
}

function read({ path, turn, analysis }: TurnRef): Side {
  const transcript = Transcript.open(path, { follow: false, analysis });
  const index = turn === undefined ? notableTurn(transcript) : indexOfTurn(transcript, turn);
  if (index < 0) throw new Failure('not-possible', TURN_GONE);
  return sideOf(transcript, index);
}

/** The newest first, without those that cannot be read. */
export function listTurns({ path, analysis }: TurnRef): TurnChoice[] {
  const transcript = Transcript.open(path, { follow: false, analysis });
  const oldest = Math.max(0, transcript.turnCount - LISTED_TURNS);
  const choices: TurnChoice[] = [];
  for (let index = transcript.turnCount - 1; index >= oldest; index--) {
    try {
      const { title, findings } = summarise(transcript.turn(index));
      const detail = findings.find(isFault)?.message.replaceAll('`', '') ?? '';
      choices.push({ turn: transcript.idOf(index), label: `Turn ${index + 1}: ${title}`, detail });
    } catch {
      continue;
    }
  }
  return choices;
}

/** Gives the new trace, which is in `dir`. */
export function rerun(
  { a, dir, upstream, model }: { a: TurnRef; dir: string; upstream: Upstream; model?: string },
  control: Control,
): Promise<string> {
  return rerunTurn(read(a).turn, { dir }, { ...control, upstream }, model);
}

/** A trace under one of `ownFolders` keeps the result. The user's own files are left as they are. */
export async function comparePage(job: { a: TurnRef; b: TurnRef; ownFolders: string[] }): Promise<string> {
  const [a, b] = [read(job.a), read(job.b)];
  const comparison = compareSides(a, b);
  const isOwn = (file: string): boolean => job.ownFolders.some((folder) => file.startsWith(folder + sep));
  try {
    if (isOwn(b.file) && isRecordedTurn(b.file)) await setKept(b.file, true);
    if (isOwn(a.file)) saveComparison(a, comparison);
  } catch {
    // Only a finished trace can keep it, and the page is what was asked for.
  }
  return comparisonPage(comparison, randomUUID());
}
