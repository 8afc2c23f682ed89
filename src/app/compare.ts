/** Comparing two turns, and running one again elsewhere. */
import { basename, dirname, sep } from 'node:path';
import { isFault, summarise } from '../turn/summary';
import type { AnalysedTurn } from '../turn/types';
import { compareTurns, comparisonRecord } from '../compare/compare';
import { comparisonDocument } from '../compare/wording';
import type { Blocks } from '../view/document';
import { rerunTurn } from '../experiments/rerun';
import { addExperiment } from '../experiments/tasks';
import { setKept } from '../storage/captures/kept';
import { isRecordedTurn } from '../storage/captures/names';
import { notableTurn, indexOfTurn, TURN_GONE, type TurnId } from '../view/turn-source';
import { Transcript } from '../storage/reading/transcript';
import { turnId } from '../storage/reading/turn-id';
import { errorMessage, Failure } from '../base/failure';
import type { Comparison } from '../compare/types';
import type { Upstream } from '../backends/client';
import type { AnalysisOptions } from '../turn/options';
import type { CompareOptions, ServerOptions } from './api';
import type { Control } from './experiments/experiment';
import { controlOf, upstreamOf } from './servers';
import { chosenTurn, type Input, nameOf, openInput } from './transcripts';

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
export interface ComparedTurn {
  turn: AnalysedTurn;
  name: string;
  file: string;
}

export interface ComparedPlace {
  path: string;
  turn: TurnId;
  /** Where the two turns part. */
  token?: number;
}

export interface ComparisonView {
  title: string;
  blocks: Blocks;
  places: { a: ComparedPlace; b: ComparedPlace };
}

/** Each must be analysed for its title, so older turns are listed by their numbers alone. */
const DESCRIBED_TURNS = 200;

function sideOf(transcript: Transcript, index: number, title = transcript.title): ComparedTurn {
  const name = transcript.turnCount > 1 ? `${title}, turn ${index + 1}` : title;
  return { turn: transcript.turn(index), name, file: transcript.fileOf(index) };
}

/** `number` counts from 1. */
export async function readSide(
  input: Input,
  number: number | undefined,
  options: CompareOptions,
): Promise<ComparedTurn> {
  const transcript = await openInput(input, options);
  return sideOf(transcript, chosenTurn(transcript, number, options), nameOf(input));
}

/** Runs A's request on a server, and gives the new trace's path. */
export function rerunInto(file: string, a: ComparedTurn, options: ServerOptions): Promise<string> {
  return rerunTurn(a.turn, { file }, { ...controlOf(options), upstream: upstreamOf(options) });
}

export function compareSides(a: ComparedTurn, b: ComparedTurn): Comparison {
  return compareTurns({ a: a.turn, b: b.turn }, { a: a.name, b: b.name });
}

/** Keeps it in A's trace, for that turn's bug report. */
export function saveComparison(a: ComparedTurn, comparison: Comparison): void {
  addExperiment(a.file, comparisonRecord(comparison));
}

interface ReadSide extends ComparedTurn {
  path: string;
  id: TurnId;
  /** From 1; `null` for a turn that stands alone. */
  number: number | null;
}

function read({ path, turn, analysis }: TurnRef): ReadSide {
  const transcript = Transcript.open(path, { follow: false, analysis });
  const index = turn === undefined ? notableTurn(transcript) : indexOfTurn(transcript, turn);
  if (index < 0) throw new Failure('not-possible', TURN_GONE);
  const number = transcript.turnCount > 1 ? index + 1 : null;
  return { ...sideOf(transcript, index), path, id: transcript.idOf(index), number };
}

function describeTurn(transcript: Transcript, index: number): TurnChoice {
  const [turn, label] = [transcript.idOf(index), `Turn ${index + 1}`];
  if (index < transcript.turnCount - DESCRIBED_TURNS) return { turn, label, detail: '' };
  try {
    const { title, findings } = summarise(transcript.turn(index));
    const detail = findings.find(isFault)?.message.replaceAll('`', '') ?? '';
    return { turn, label: `${label}: ${title}`, detail };
  } catch (error) {
    return { turn, label, detail: errorMessage(error) };
  }
}

/** Every turn, the newest first. */
export function listTurns({ path, analysis }: TurnRef): TurnChoice[] {
  const transcript = Transcript.open(path, { follow: false, analysis });
  return Array.from({ length: transcript.turnCount }, (_, index) =>
    describeTurn(transcript, index),
  ).reverse();
}

function titleOf(a: ReadSide, b: ReadSide): string {
  // A recorded turn is named by its date and time, and a tab has room only for the time.
  const shortName = ({ path }: ReadSide): string =>
    turnId(path).replace(/^[\d-]{10}T(\d\d)-(\d\d)-(\d\d)-\d+Z/, '$1:$2:$3');
  if (a.path === b.path && a.number !== null && b.number !== null)
    return `Turns ${a.number} ↔ ${b.number} of ${shortName(a)}`;
  const label = (side: ReadSide): string => {
    const folder = shortName(a) === shortName(b) ? `${basename(dirname(side.path))}/` : '';
    return `${folder}${shortName(side)}${side.number === null ? '' : `, turn ${side.number}`}`;
  };
  return `${label(a)} ↔ ${label(b)}`;
}

/** Gives the new trace, which is in `dir`. */
export function rerun(
  { a, dir, upstream, model }: { a: TurnRef; dir: string; upstream: Upstream; model?: string },
  control: Control,
): Promise<string> {
  return rerunTurn(read(a).turn, { dir }, { ...control, upstream }, model);
}

/** A trace under one of `ownFolders` keeps the result. The user's own files are left as they are. */
export async function comparePage(job: {
  a: TurnRef;
  b: TurnRef;
  ownFolders: string[];
}): Promise<ComparisonView> {
  const [a, b] = [read(job.a), read(job.b)];
  const comparison = compareSides(a, b);
  const isOwn = (file: string): boolean => job.ownFolders.some((folder) => file.startsWith(folder + sep));
  try {
    if (isOwn(b.file) && isRecordedTurn(b.file)) await setKept(b.file, true);
    if (isOwn(a.file)) saveComparison(a, comparison);
  } catch {
    // Only a finished trace can keep it, and the page is what was asked for.
  }
  const placeOf = ({ path, id }: ReadSide, key: 'a' | 'b'): ComparedPlace => ({
    path,
    turn: id,
    token: comparison.divergence?.[key].index ?? undefined,
  });
  const places = { a: placeOf(a, 'a'), b: placeOf(b, 'b') };
  return { title: titleOf(a, b), blocks: comparisonDocument(comparison), places };
}
