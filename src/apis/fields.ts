/** Sets request fields, given under llama-server's names, on a request of any API. */
import { asObject, type JsonObject, parseJson } from '../base/json';
import { CUT, editJson, setMembers } from '../base/json-edit';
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
];
/** Ollama keeps any other field in `options`. */
const OF_OLLAMA = ['stream', 'model', 'think', 'format', 'keep_alive', 'options', 'tools', 'messages'];
const RENAMED: Partial<Record<Api['id'], Record<string, string>>> = {
  responses: { max_tokens: 'max_output_tokens' },
  messages: { stop: 'stop_sequences' },
};

/** The names of those that would not reach the server. */
export function uncarriedFields(api: Api, fields: JsonObject): string[] {
  return api.id === 'messages'
    ? Object.keys(fields).filter((name) => !OF_MESSAGES.includes(name) && name !== 'stop')
    : [];
}

/** `body` must be a JSON object. Every other byte of it stays. */
export function setFields(api: Api, body: string, fields: JsonObject): string {
  const request = asObject(parseJson(body)) ?? {};
  const entries = Object.entries(fields).map(
    ([name, value]) => [RENAMED[api.id]?.[name] ?? name, value] as const,
  );
  if (!api.id.startsWith('ollama')) {
    // The server prefers either of these to `max_tokens`.
    const rivals =
      'max_tokens' in fields ? editJson(body, { max_completion_tokens: CUT, n_predict: CUT }) : body;
    return setMembers(rivals, asObject(parseJson(rivals)) ?? {}, Object.fromEntries(entries));
  }
  const own = Object.fromEntries(entries.filter(([name]) => OF_OLLAMA.includes(name)));
  const options = entries
    .filter(([name]) => !OF_OLLAMA.includes(name))
    .map(([name, value]) => [name === 'max_tokens' ? 'num_predict' : name, value] as const);
  const merged = options.length > 0 && {
    options: { ...asObject(request.options), ...Object.fromEntries(options) },
  };
  return setMembers(body, request, { ...own, ...merged });
}
