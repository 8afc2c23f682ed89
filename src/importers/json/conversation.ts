import { asObject } from '../../trace/json';
import type { TraceRecord } from '../../trace/records';
import { requestRecord } from '../../trace/request';
import { messageRecords } from './message';
import { isAssistantMessage } from './shapes';
import { elements, member, type Source } from './source';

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
    return requestRecord(body, {
      ...asObject(this.fields),
      messages: [...this.history],
    });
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
