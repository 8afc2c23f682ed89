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
import { responsesAsChat, responsesObstacle } from './to-chat';
import { ResponsesWriter } from './writer';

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

function writeMessage({ role, text, calls, callId }: Message): JsonObject[] {
  if (role === 'tool') return [{ type: 'function_call_output', call_id: callId, output: text }];
  const content = [{ type: role === 'assistant' ? 'output_text' : 'input_text', text }];
  return [
    ...(text ? [{ type: 'message', role, content }] : []),
    ...calls.map(({ id, ...call }) => ({ type: 'function_call', call_id: id, ...call })),
  ];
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
  obstacle: responsesObstacle,
  writer: () => new ResponsesWriter(),
  history: { field: 'input', write: writeMessage },
  readerFor: (frame) => (isResponsesFrame(frame) ? readResponses : undefined),
  isLastEvent: (data) => /"type"\s*:\s*"response\.(completed|incomplete|failed)"/.test(data),
};
