import { header, type NoteRecord, type TraceRecord } from '../trace/records';
import { MAX_EARLY_NOTES, type TurnSink } from './importer';
import { asString, type JsonObject } from '../base/json';
import { firstChoice } from '../apis/chat';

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

const OPENING_EVENTS: readonly unknown[] = ['message_start', 'response.created'];

/** Cuts frames into turns. A new completion ID, an opening event or a frame after the last starts a new one. */
export class StreamTurns {
  private completionId: string | undefined;
  /** The raw APIs may have neither IDs nor `[DONE]`, only a last frame for each choice. */
  private stopped = false;
  private failed = false;

  constructor(private readonly turns: TurnWriter) {}

  /** Where the frame starts a turn, `onBegin` adds what comes before it. */
  add(frame: JsonObject, event?: string, onBegin?: () => void): void {
    const id = asString(frame.id) ?? this.completionId;
    const choice = firstChoice(frame);
    const ofFirstChoice = frame.choices === undefined ? !frame.index : choice !== undefined;
    const fails = Boolean(frame.error);
    const follows = (this.stopped && ofFirstChoice) || (this.failed && fails);
    if (!this.turns.isOpen || id !== this.completionId || OPENING_EVENTS.includes(frame.type) || follows) {
      this.turns.begin();
      onBegin?.();
    }
    if (ofFirstChoice)
      this.stopped =
        frame.stop === true ||
        frame.done === true ||
        (choice?.text !== undefined && Boolean(choice.finish_reason));
    this.failed = fails;
    this.completionId = id;
    this.turns.add({ type: 'frame', event, json: frame });
  }
}
