import type { TraceRecord } from '../trace/records';

/** Takes the records of a file's turns, which are numbered from 0 in the order of their first record. */
export type TurnSink = (turn: number, record: TraceRecord) => void;

export interface LineReader {
  /** `torn` marks a last line with no ending, which may have been cut as it was written. */
  line(text: string, number: number, torn: boolean): void;
  /** The input is over: every turn gets its `end` record. */
  end(): void;
}

export interface Importer {
  /** For the message that says what can be opened. */
  description: string;
  /** Judges by the start of the text. */
  recognises(head: string): boolean;
  open(sink: TurnSink): LineReader;
}
