/** Ollama's `/api/chat` and `/api/generate`. Its replies on `/v1/chat/completions` are read here too. */
import { asArray, asObject, asString, isObject, type JsonObject } from '../../base/json';
import { type Api, type Message, message, readTools, systemMessages } from '../api';
import { readHistoryMessage } from '../chat';
import { isChatFrame, isGenerateFrame, isOpenAiFrame, readNative, readOpenAi } from './frames';
import { ollamaCall, OllamaWriter } from './writer';

const OWN_FIELDS = ['options', 'keep_alive', 'think', 'format', 'raw'];
/** Agents put Ollama's fields into requests of OpenAI's API as well, in the hope that they count. */
const OPENAI_FIELDS = ['temperature', 'max_tokens', 'tool_choice', 'stream_options', 'response_format'];

function isOwnRequest(body: JsonObject): boolean {
  const has = (field: string): boolean => body[field] !== undefined;
  if (!has('model') || OPENAI_FIELDS.some(has)) return false;
  return (
    OWN_FIELDS.some(has) ||
    asArray(body.messages).some((sent) => isObject(sent) && (sent.images ?? sent.tool_name) !== undefined)
  );
}

function readMessage(sent: JsonObject): Message {
  const read = readHistoryMessage(sent);
  return {
    ...read,
    reasoning: asString(sent.thinking) ?? read.reasoning,
    hasMedia: read.hasMedia || asArray(sent.images).length > 0,
  };
}

function writeMessage({ role, text: content, calls, callId }: Message): JsonObject[] {
  const tool_calls = calls.length > 0 ? calls.map(ollamaCall) : undefined;
  return [{ role, content, tool_calls, tool_call_id: callId || undefined }];
}

/** Some builds of llama-server answer on `/api/chat` as well, in OpenAI's form. */
function isLastEvent(data: string): boolean {
  return /"done"\s*:\s*true/.test(data.slice(data.lastIndexOf('"done"'))) || data === '[DONE]';
}

export const OLLAMA_CHAT: Api = {
  id: 'ollama-chat',
  paths: ['/api/chat'],
  raw: false,
  isRequest: (body) => body.messages !== undefined && isOwnRequest(body),
  readRequest: ({ tools, messages }) => ({
    tools: readTools(tools),
    messages: asArray(messages).filter(isObject).map(readMessage),
  }),
  writer: (request) => new OllamaWriter(request),
  history: { field: 'messages', write: writeMessage },
  readerFor(frame) {
    if (isChatFrame(frame)) return readNative;
    return isOpenAiFrame(frame) && asObject(asArray(frame.choices)[0])?.text === undefined
      ? readOpenAi
      : undefined;
  },
  isLastEvent,
};

export const OLLAMA_GENERATE: Api = {
  id: 'ollama-generate',
  paths: ['/api/generate'],
  raw: true,
  isRequest: (body) => body.prompt !== undefined && isOwnRequest(body),
  readRequest: ({ system, prompt, images }) => ({
    tools: [],
    messages: [
      ...systemMessages(system),
      message('user', { text: asString(prompt) ?? '', hasMedia: asArray(images).length > 0 }),
    ],
  }),
  readerFor: (frame) => (isGenerateFrame(frame) ? readNative : undefined),
  isLastEvent,
};
