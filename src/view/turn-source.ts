import { isFailure } from '../base/failure';
import { readableOutput } from '../conversation/readable';
import type { Story } from '../conversation/story';
import type { AnalysedTurn, TurnSummary, Finding } from '../turn/types';
import { isFault } from '../turn/summary';

/** Names a turn for as long as it exists. An index does not: deleting a turn renumbers the later ones. */
export type TurnId = string;

/** The turns of one file or capture, in time order. An index holds only until the source is next polled. */
export interface TurnSource {
  readonly title: string;
  readonly turnCount: number;
  /** How often turns have changed their indexes. */
  readonly renumberings?: number;
  idOf(index: number): TurnId;
  /** Reads and analyses on demand. Throws, with a message for the user, if that turn cannot be read. */
  turn(index: number): AnalysedTurn;
  /** Cheap: `null` for a turn that has not been analysed yet. */
  summary(index: number): TurnSummary | null;
  /** The run, as far as its turns have been analysed. Absent for a source of one turn that stands alone. */
  story?: () => Story;
  /** What each of a turn's calls gave, whole; `null` where that is not known. */
  results?(index: number): (string | null)[];
  /** For a source that reads in slices: see `Transcript.progress`. */
  progress?(index?: number): number | null;
}

export const TURN_GONE = 'That turn is no longer there.';

/** What each of a turn's calls gave, as it is shown and searched. */
export function readableResults(source: TurnSource, index: number): (string | null)[] {
  return (source.results?.(index) ?? []).map((text) => text && readableOutput(text));
}

/** -1 for a turn that is not there. `guess` is tried first. */
export function indexOfTurn(source: TurnSource, id: TurnId, guess = 0): number {
  if (guess >= 0 && guess < source.turnCount && source.idOf(guess) === id) return guess;
  let index = source.turnCount - 1;
  while (index >= 0 && source.idOf(index) !== id) index--;
  return index;
}

/** Where one turn of several is needed: the first with an error or a warning, or else the last. */
export function notableTurn(
  source: TurnSource,
  wanted: (finding: Finding) => boolean = isFault,
  onTurn?: (index: number) => void,
): number {
  for (let index = 0; index < source.turnCount - 1; index++) {
    onTurn?.(index);
    try {
      if (source.turn(index).findings.some(wanted)) return index;
    } catch (error) {
      if (!isFailure(error, 'gone')) throw error;
    }
  }
  return source.turnCount - 1;
}
