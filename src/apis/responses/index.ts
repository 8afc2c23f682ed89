/** `/v1/responses`, OpenAI's newer API. */
import { asArray, isObject, type JsonObject } from '../../base/json';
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
import { isResponsesFrame, readResponses } from './frames';
import { RESPONSES_FROM_CHAT } from './from-chat';
import { responsesAsChat } from './to-chat';

function readItem(item: JsonObject): Message | undefined {
  switch (item.type) {
    case 'function_call':
      return message('assistant', { calls: [readCall(item.call_id, item.name, item.arguments)] });
    case 'function_call_output':
      return resultMessage(item.call_id, item.output);
    case 'reasoning':
      return message('assistant', { reasoning: joinParts(item.content) || joinParts(item.summary) });
    default:
      return typeof item.role === 'string' ? message(item.role, readContent(item.content)) : undefined;
  }
}

/** The items of one assistant turn are one message. */
function readInput(input: unknown): Message[] {
  if (typeof input === 'string') return [message('user', { text: input })];
  const messages: Message[] = [];
  for (const item of asArray(input).filter(isObject).map(readItem)) {
    const last = messages.at(-1);
    if (item?.role === 'assistant' && last?.role === 'assistant') {
      last.text = [last.text, item.text].filter(Boolean).join('\n');
      last.reasoning += item.reasoning;
      last.calls.push(...item.calls);
    } else if (item) messages.push(item);
  }
  return messages;
}

export const RESPONSES: Api = {
  id: 'responses',
  paths: ['/v1/responses', '/responses'],
  raw: false,
  isRequest: (body) => body.input !== undefined,
  readRequest: ({ tools, instructions, input }) => ({
    tools: readTools(tools),
    messages: [...systemMessages(instructions), ...readInput(input)],
  }),
  toChat: responsesAsChat,
  fromChat: RESPONSES_FROM_CHAT,
  readerFor: (frame) => (isResponsesFrame(frame) ? readResponses : undefined),
  isLastEvent: (data) => /"type"\s*:\s*"response\.(completed|incomplete|failed)"/.test(data),
};
