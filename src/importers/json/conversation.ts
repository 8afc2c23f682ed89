import { asObject } from '../../base/json';
import type { TraceRecord } from '../../trace/records';
import { requestRecord } from '../../apis/request';
import { messageRecords } from './message';
import { isAssistantMessage } from './shapes';
import { elements, member, type Source } from './source';

const sharing = new WeakSet<TraceRecord>();

/** Whether the record is a request that costs little memory as it is, and much as a copy. */
export function sharesHistory(record: TraceRecord): boolean {
  return record.type === 'request' && sharing.has(record);
}

/** Messages in order. Each of the assistant's is a turn, whose request is what came before it. */
export class Conversation {
  private readonly history: unknown[] = [];
  /** Joined with `+`, so that the turns' requests share it in memory. */
  private historyText = '';

  /** The messages stand in a request between `before` and `after`, and `fields` is what that says. */
  constructor(
    private readonly before = '{"messages":',
    private readonly after = '}',
    private readonly fields: unknown = {},
  ) {}

  get isEmpty(): boolean {
    return this.history.length === 0;
  }

  /** Gives the records of the turn that the message is, if it is one. */
  add(message: Source): TraceRecord[] | undefined {
    const turn = isAssistantMessage(message.value) ? [this.request(), ...messageRecords(message)] : undefined;
    this.historyText += (this.isEmpty ? '' : ',') + message.text;
    this.history.push(message.value);
    return turn;
  }

  private request(): TraceRecord {
    const body = `${this.before}[${this.historyText}]${this.after}`;
    const record = requestRecord(body, {
      ...asObject(this.fields),
      messages: [...this.history],
    });
    sharing.add(record);
    return record;
  }
}

/** The turns in the `messages` of a saved request or conversation. Its other members stay in each request. */
export function* turnsOf(saved: Source): Generator<TraceRecord[]> {
  const messages = member(saved, 'messages');
  if (messages === undefined) return;
  const conversation = new Conversation(
    saved.text.slice(0, messages.start),
    saved.text.slice(messages.start + messages.text.length),
    saved.value,
  );
  for (const message of elements(messages)) {
    const turn = conversation.add(message);
    if (turn) yield turn;
  }
}
