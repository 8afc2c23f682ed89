/** Sets request fields, given under llama-server's names, on a request of any API. */
import { asObject, type JsonObject, parseJson } from '../base/json';
import { CUT, editJson, setMembers } from '../base/json-edit';
import { quote } from '../base/quote';
import type { Api } from './api';

/** All that llama-server takes from a request of Anthropic's API. */
const OF_MESSAGES = [
  'temperature',
  'top_p',
  'top_k',
  'max_tokens',
  'stream',
  'chat_template_kwargs',
  'model',
  'tools',
  'messages',
  'system',
  'thinking',
  'stop_sequences',
];
/** Ollama keeps any other field in `options`. */
const OF_OLLAMA = ['stream', 'model', 'think', 'format', 'keep_alive', 'options', 'tools', 'messages'];
/** What Ollama reads there. It ignores any other option, such as those of DRY. */
const OLLAMA_OPTIONS = [
  ...['seed', 'stop', 'temperature', 'top_k', 'top_p', 'min_p', 'typical_p'],
  ...['repeat_last_n', 'repeat_penalty', 'presence_penalty', 'frequency_penalty'],
  ...['num_predict', 'num_keep', 'num_ctx', 'num_batch', 'num_gpu', 'num_thread', 'main_gpu', 'use_mmap'],
];
const FOR_OLLAMA = { max_tokens: 'num_predict', n_predict: 'num_predict', n_keep: 'num_keep' };
const RENAMED: Partial<Record<Api['id'], Record<string, string>>> = {
  responses: { max_tokens: 'max_output_tokens' },
  messages: { stop: 'stop_sequences', n_predict: 'max_tokens' },
};

const isOllama = (api: Api): boolean => api.id.startsWith('ollama');

function nameIn(api: Api, name: string): string {
  const names: Record<string, string> = isOllama(api) ? FOR_OLLAMA : (RENAMED[api.id] ?? {});
  return Object.hasOwn(names, name) ? (names[name] ?? name) : name;
}

/** For a sentence. */
export function describeFields(fields: JsonObject): string {
  return Object.entries(fields)
    .map(([name, value]) => quote(`${name}: ${JSON.stringify(value)}`, 100))
    .join(', ');
}

/** The names of those that would not reach the server. */
export function uncarriedFields(api: Api, fields: JsonObject): string[] {
  if (api.id !== 'messages' && !isOllama(api)) return [];
  const carried = isOllama(api) ? [...OF_OLLAMA, ...OLLAMA_OPTIONS] : OF_MESSAGES;
  return Object.keys(fields).filter((name) => !carried.includes(nameIn(api, name)));
}

/** `body` must be a JSON object. Every other byte of it stays. */
export function setFields(api: Api, body: string, fields: JsonObject): string {
  const request = asObject(parseJson(body)) ?? {};
  const entries = Object.entries(fields).map(([name, value]) => [nameIn(api, name), value] as const);
  if (!isOllama(api)) {
    // The server prefers either of these to `max_tokens`.
    const rivals =
      'max_tokens' in fields ? editJson(body, { max_completion_tokens: CUT, n_predict: CUT }) : body;
    return setMembers(rivals, asObject(parseJson(rivals)) ?? {}, Object.fromEntries(entries));
  }
  const own = Object.fromEntries(entries.filter(([name]) => OF_OLLAMA.includes(name)));
  const options = entries.filter(([name]) => !OF_OLLAMA.includes(name));
  const merged = options.length > 0 && {
    options: { ...asObject(own.options ?? request.options), ...Object.fromEntries(options) },
  };
  return setMembers(body, request, { ...own, ...merged });
}
