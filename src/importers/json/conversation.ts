import { parseRequest } from '../../apis/conversation';
import { parsedBody } from '../../apis/request';
import { asObject } from '../../base/json';
import type { TraceRecord } from '../../trace/records';
import { extended, requestOf, type Envelope, type History } from './history';
import { messageRecords } from './message';
import { isAssistantMessage } from './shapes';
import { elements, member, type Source } from './source';

/** Messages in order. Each of the assistant's is a turn, whose request is what came before it. */
export class Conversation {
  private history: History | undefined;

  constructor(private readonly envelope: Envelope = { before: '{"messages":[', after: ']}', fields: {} }) {}

  get isEmpty(): boolean {
    return this.history === undefined;
  }

  /** Gives the records of the turn that the message is, if it is one. */
  add(message: Source): TraceRecord[] | undefined {
    const earlier = this.history;
    this.history = extended(earlier, message.value, message.text);
    return isAssistantMessage(message.value)
      ? [requestOf(earlier, this.envelope), ...messageRecords(message)]
      : undefined;
  }

  /** The results that it ends with, which no turn's request shows. */
  lastResults(): TraceRecord[] {
    if (this.history === undefined || isAssistantMessage(this.history.last)) return [];
    const { dialogue } = parseRequest(parsedBody(requestOf(this.history, this.envelope)));
    const replyAt = dialogue.findLastIndex(({ role }) => role === 'assistant');
    const results = replyAt === -1 ? [] : dialogue.slice(replyAt).filter(({ role }) => role === 'tool');
    return results.map(({ callId: id, text, failed }) => ({
      type: 'result',
      id,
      text,
      ...(failed !== null && { failed }),
    }));
  }
}

/** The turns in the `messages` of a saved request or conversation. Its other members stay in each request. */
export function* turnsOf(saved: Source): Generator<TraceRecord[]> {
  const messages = member(saved, 'messages');
  if (messages === undefined) return;
  const conversation = new Conversation({
    before: `${saved.text.slice(0, messages.start)}[`,
    after: `]${saved.text.slice(messages.start + messages.text.length)}`,
    fields: asObject(saved.value) ?? {},
  });
  let last: TraceRecord[] | undefined;
  for (const message of elements(messages)) {
    const turn = conversation.add(message);
    if (turn && last) yield last;
    last = turn ?? last;
  }
  if (last) yield [...last, ...conversation.lastResults()];
}

export { sharesHistory } from './history';
