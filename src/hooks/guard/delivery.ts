/** Makes one reply of the text that the agent has had and of a mend. */
import { isDeepStrictEqual } from 'node:util';
import type { ClientMessage } from '../../apis/message';
import type { WrittenReply } from '../../apis/writer';
import { parseJson } from '../../base/json';
import type { AnalysedTurn } from '../../turn/types';
import { type Draft, messageOf } from './draft';
import type { SentText } from './holding/agent-line';
import type { HeldReply } from './holding/held-reply';

/** What `text` has beyond `sent`. Nothing where it is another text altogether. */
function beyond(sent: string, text: string): string | undefined {
  if (text.startsWith(sent)) return text.slice(sent.length);
  const [had, now] = [sent.trim(), text.trim()];
  if (had.startsWith(now)) return '';
  if (!now.startsWith(had)) return undefined;
  return /\s$/.test(sent) ? now.slice(had.length).trimStart() : now.slice(had.length);
}

/** What was sent cannot be taken back. A second try's text follows it only where that is all the agent gets. */
function after(sent: SentText, message: ClientMessage): ClientMessage {
  const reasoning = sent.content === '' ? (beyond(sent.reasoning, message.reasoning) ?? '') : '';
  const other = message.calls.length > 0 ? '' : `\n\n${message.content}`;
  const content = beyond(sent.content, message.content) ?? other;
  return { ...message, reasoning: sent.reasoning + reasoning, content: sent.content + content };
}

export function writtenReply(held: HeldReply, turn: AnalysedTurn, draft: Draft): WrittenReply {
  const { prompt = 0, reused } = turn.usage;
  return {
    id: held.id ?? `chatcmpl-${crypto.randomUUID().replaceAll('-', '')}`,
    model: held.heard.model ?? turn.server?.model ?? '',
    message: after(held.sent, messageOf(draft)),
    usage: { evaluated: prompt - (reused ?? 0), cached: reused, generated: draft.generated },
  };
}

/** Whether the agent would get from the draft just what the server's own reply gives it. */
export function changesNothing({ heard: { message, breaches, errors } }: HeldReply, draft: Draft): boolean {
  const meaning = ({ content, calls }: Pick<ClientMessage, 'content' | 'calls'>): unknown => [
    content.trim(),
    calls.map(({ name, arguments: text }) => [name, parseJson(text) ?? text]),
  ];
  return breaches.size + errors.length === 0 && isDeepStrictEqual(meaning(message), meaning(draft));
}
