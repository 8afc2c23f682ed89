import { header, type NoteRecord, type TraceRecord } from '../trace/records';
import { MAX_EARLY_NOTES, type TurnSink } from './importer';

/** Numbers a reader's turns, and gives each its header and its end. */
export class TurnWriter {
  isOpen = false;
  private turn = -1;
  private readonly earlyNotes: NoteRecord[] = [];

  constructor(private readonly sink: TurnSink) {}

  begin(): void {
    this.close();
    this.isOpen = true;
    this.sink(++this.turn, header('import'));
    for (const note of this.earlyNotes.splice(0)) this.add(note);
  }

  add(record: TraceRecord): void {
    this.sink(this.turn, record);
  }

  /** A note on the file goes to the latest turn, or waits for the first. */
  note(note: NoteRecord): void {
    if (this.turn >= 0) this.add(note);
    else if (this.earlyNotes.length < MAX_EARLY_NOTES) this.earlyNotes.push(note);
  }

  close(): void {
    if (this.isOpen) this.add({ type: 'end', reason: 'complete' });
    this.isOpen = false;
  }

  whole(records: Iterable<TraceRecord>): void {
    this.begin();
    for (const record of records) this.add(record);
    this.close();
  }
}
