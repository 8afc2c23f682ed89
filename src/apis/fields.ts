/** Sets request fields, given under llama-server's names, on a request of any API. */
import { asNumber, asObject, isDefined, type JsonObject, parseJson } from '../base/json';
import { CUT, editJson, setMembers } from '../base/json-edit';
import { quote } from '../base/quote';
import { capabilitiesOf } from '../trace/capabilities';
import type { ServerRecord } from '../trace/records';
import type { Api } from './api';
import { OLLAMA_CHAT } from './ollama';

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
/** All that a server takes which keeps to OpenAI's own fields. */
const OF_OPENAI = [
  ...['model', 'messages', 'prompt', 'tools', 'tool_choice', 'stream', 'stream_options', 'response_format'],
  ...['max_tokens', 'seed', 'stop', 'temperature', 'top_p', 'frequency_penalty', 'presence_penalty'],
  ...['reasoning', 'reasoning_effort', 'logprobs', 'top_logprobs'],
];
const OF_RESPONSES = [
  ...['model', 'input', 'instructions', 'tools', 'tool_choice', 'stream', 'reasoning', 'text'],
  ...['max_output_tokens', 'temperature', 'top_p'],
];
/** In the order in which llama-server prefers them. */
const LIMITS = ['n_predict', 'max_completion_tokens', 'max_output_tokens', 'max_tokens', 'num_predict'];
/** Ollama keeps any other field in `options`. */
const OF_OLLAMA = ['stream', 'model', 'think', 'format', 'keep_alive', 'options', 'tools', 'messages'];
/** What Ollama reads there. It ignores any other option, such as those of DRY. */
const OLLAMA_OPTIONS = [
  ...['seed', 'stop', 'temperature', 'top_k', 'top_p', 'min_p', 'typical_p'],
  ...['repeat_last_n', 'repeat_penalty', 'presence_penalty', 'frequency_penalty'],
  ...['num_predict', 'num_keep', 'num_ctx', 'num_batch', 'num_gpu', 'num_thread', 'main_gpu', 'use_mmap'],
];
export const FIELDS_OF_OTHER_SERVERS = [
  OF_MESSAGES,
  OF_OPENAI,
  OF_RESPONSES,
  OF_OLLAMA,
  OLLAMA_OPTIONS,
].flat();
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

function carriedBy(api: Api, server: ServerRecord | null): readonly string[] | undefined {
  if (isOllama(api)) return [...OF_OLLAMA, ...OLLAMA_OPTIONS];
  if (api.id === 'messages') return OF_MESSAGES;
  if (!capabilitiesOf(server).has('standard-fields-only')) return undefined;
  return api.id === 'responses' ? OF_RESPONSES : OF_OPENAI;
}

/** The names of those that this server would ignore on this API's route. */
export function uncarriedFields(api: Api, fields: JsonObject, server: ServerRecord | null): string[] {
  const carried = carriedBy(api, server);
  return Object.keys(fields).filter((name) => carried?.includes(nameIn(api, name)) === false);
}

/** The end of a sentence about `names`, which `uncarriedFields` gave, and where they can be set. */
export function whyUncarried(api: Api, names: readonly string[], server: ServerRecord | null): string {
  const ignored = `this server ignores ${names.length > 1 ? 'those fields' : 'that field'} on ${api.paths[0]}.`;
  const options = names
    .map((name) => nameIn(OLLAMA_CHAT, name))
    .filter((name) => OLLAMA_OPTIONS.includes(name));
  if (!capabilitiesOf(server).has('standard-fields-only') || options.length === 0) return ignored;
  return `${ignored} Set it in the Modelfile, with ${options.map((name) => quote(`PARAMETER ${name}`)).join(' and ')}.`;
}

/** A request's fields, with those that Ollama keeps under `options`. */
export function withOptions(request: JsonObject): JsonObject {
  return { ...request, ...asObject(request.options) };
}

/** The most tokens that a request of any API allows its reply. Nothing if it is silent; `Infinity` if it says that there is no limit. */
export function ownLimit(request: JsonObject): number | undefined {
  const fields = withOptions(request);
  const limit = LIMITS.map((name) => asNumber(fields[name])).find(isDefined);
  return limit !== undefined && limit < 0 ? Infinity : limit;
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
