/** `/v1/messages`, Anthropic's API. */
import { asArray, asObject, asString, isObject, type JsonObject } from '../../base/json';
import {
  type Api,
  joinParts,
  type Message,
  message,
  readCall,
  readContent,
  readTools,
  resultMessage,
  systemMessages,
} from '../api';
import { once } from '../threads';
import { isMessagesFrame, readMessages } from './frames';
import { messagesAsChat, messagesObstacle } from './to-chat';
import { callBlock, MessagesWriter } from './writer';

const NOT_CONTENT: readonly unknown[] = ['tool_use', 'tool_result', 'thinking', 'redacted_thinking'];

/** One with plain texts alone reads the same as a chat request, and counts as one. */
function isMessagesRequest({ system, stop_sequences, tools, messages }: JsonObject): boolean {
  if (messages === undefined) return false;
  const isToolBlock = (block: unknown): boolean =>
    asObject(block)?.type === 'tool_use' || asObject(block)?.type === 'tool_result';
  // The first call or result tells, however long the conversation is.
  for (const sent of asArray(messages)) {
    if (!isObject(sent)) continue;
    if (asArray(sent.content).some(isToolBlock)) return true;
    if (sent.tool_calls || sent.role === 'tool') return false;
  }
  return (
    system !== undefined ||
    stop_sequences !== undefined ||
    asArray(tools).some((tool) => asObject(tool)?.input_schema !== undefined)
  );
}

function readHistoryMessage({ role, content }: JsonObject): Message[] {
  const blocks = asArray(content).filter(isObject);
  const ofType = (type: string): JsonObject[] => blocks.filter((block) => block.type === type);
  const results = ofType('tool_result').map((result) =>
    resultMessage(result.tool_use_id, result.content, result.is_error),
  );
  const ownContent = asArray(content).filter((block) => !NOT_CONTENT.includes(asObject(block)?.type));
  const own = message(asString(role) ?? 'user', {
    ...readContent(asString(content) ?? ownContent),
    reasoning: joinParts(ofType('thinking'), 'thinking'),
    calls: ofType('tool_use').map(({ id, name, input }) => readCall(id, name, input)),
  });
  return results.length > 0 && results.length === blocks.length ? results : [own, ...results];
}

const readOnce = once(readHistoryMessage);

function writeMessage({ role, text, calls, callId }: Message): JsonObject[] {
  if (role === 'tool')
    return [{ role: 'user', content: [{ type: 'tool_result', tool_use_id: callId, content: text }] }];
  return [{ role, content: [...(text ? [{ type: 'text', text }] : []), ...calls.map(callBlock)] }];
}

export const MESSAGES: Api = {
  id: 'messages',
  paths: ['/v1/messages'],
  raw: false,
  isRequest: isMessagesRequest,
  readRequest: ({ tools, system, messages }) => ({
    tools: readTools(tools),
    messages: [...systemMessages(system), ...asArray(messages).filter(isObject).flatMap(readOnce)],
  }),
  toChat: messagesAsChat,
  obstacle: messagesObstacle,
  writer: () => new MessagesWriter(),
  history: { field: 'messages', write: writeMessage },
  readerFor: (frame) => (isMessagesFrame(frame) ? readMessages : undefined),
  isLastEvent: (data) => /"type"\s*:\s*"message_stop"/.test(data),
};
