import type { TraceRecord } from '../trace/records';

/** Takes the records of a file's turns, which are numbered from 0 in the order of their first record. */
export type TurnSink = (turn: number, record: TraceRecord) => void;

export interface Line {
  text: string;
  /** In the file as it was saved, from 1. */
  number: number;
  /** As written. A last line with no newline may have been cut as it was written. */
  ending: string;
}

/** A reader, or a stage that hands lines on to one. */
export interface LineReader {
  line(line: Line): void;
  /** The input has gone quiet, and may go on: give up whatever is only waiting for the next line. */
  pause?(): void;
  /** The input is over: every turn gets its `end` record. */
  end(): void;
}

export interface Form {
  /** Whether this line proves the form. `objects` are the JSON objects that end on it. */
  recognises(line: string, objects?: readonly unknown[]): boolean;
}

export interface Importer extends Form {
  /** For the message that says what can be opened. */
  description: string;
  /** The reader gets every line, from the first. */
  open(sink: TurnSink): LineReader;
}

/** How many notes that come before the first turn are held for it. */
export const MAX_EARLY_NOTES = 20;
