import { asString, type JsonObject } from '../base/json';
import { firstChoice } from '../apis/chat';
import type { TurnWriter } from './turn-writer';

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
      this.stopped = frame.stop === true || (choice?.text !== undefined && Boolean(choice.finish_reason));
    this.failed = fails;
    this.completionId = id;
    this.turns.add({ type: 'frame', event, json: frame });
  }
}
