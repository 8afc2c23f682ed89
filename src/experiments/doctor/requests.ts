/** What the doctor sends: the user's own tools and prompt, or else its own. */
import type { Api } from '../../apis/api';
import { CHAT } from '../../apis/chat';
import { parseRequest } from '../../apis/conversation';
import { apiFor } from '../../apis/registry';
import { Failure } from '../../base/failure';
import { asArray, asObject, type JsonObject } from '../../base/json';
import type { TrialRequest } from '../trials/request';
import { type SampleCall, spacedJson } from './sample-call';

export const AWKWARD_VALUE = `printf "%s\\n" 'a<b & ü' > ./日本.txt\n  echo {"ok": [1]}`;
export const NESTED_VALUE = { title: '007', steps: [{ text: 'true', minutes: 5, done: false }] };
export const SAMPLE_REASONING = 'Weighing the damson harvest';
export const SAMPLE_RESULT = 'Eleven jars of medlar jelly';

const STRING = { type: 'string' };

function objectOf(properties: JsonObject): JsonObject {
  return { type: 'object', properties, required: Object.keys(properties) };
}

function toolOf(name: string, description: string, properties: JsonObject): JsonObject {
  return { type: 'function', function: { name, description, parameters: objectOf(properties) } };
}

const STEP = objectOf({ text: STRING, minutes: { type: 'integer' }, done: { type: 'boolean' } });
const TOOLS = [
  toolOf('execute_command', 'Runs one command line in a shell', { command: STRING }),
  toolOf('save_plan', 'Stores a list of steps', { title: STRING, steps: { type: 'array', items: STEP } }),
];

/** They name no tool, so a name in the prompt comes from the list of tools. */
const PROMPTS = {
  call: 'Use your tool to run this command: git status',
  awkward: `Use your tool to run these two lines as one command, exactly as they are:\n\n${AWKWARD_VALUE}`,
  nested: `Use your tool to save exactly this plan: ${spacedJson(NESTED_VALUE)}`,
};

export type ProbeId = keyof typeof PROMPTS;

export class Requests {
  readonly isOwn: boolean;
  /** As its API has it. */
  readonly base: JsonObject;
  /** In a form to which messages can be added: chat's, or Ollama's own. */
  readonly chat: JsonObject;
  private readonly chatApi: Api;

  constructor(given: JsonObject | undefined, model: string | undefined) {
    this.isOwn = given === undefined;
    const request = given ?? { messages: [{ role: 'user', content: PROMPTS.call }], tools: TOOLS };
    this.base = { ...request, ...(model !== undefined && { model }) };
    const api = apiFor(this.base);
    const { tools, messages } = parseRequest(this.base);
    if (api.raw || tools === null || messages.length === 0)
      throw new Failure(
        'bad-input',
        'The doctor checks tool calls, so the request needs messages and tools.',
      );
    this.chatApi = api.toChat ? CHAT : api;
    const chat = api.toChat?.(this.base) ?? this.base;
    const said = asArray(chat.messages);
    // A last message of the assistant's is the start of its reply, and no part of the history.
    this.chat = { ...chat, messages: asObject(said.at(-1))?.role === 'assistant' ? said.slice(0, -1) : said };
  }

  get first(): TrialRequest {
    return { path: apiFor(this.base).paths[0], body: JSON.stringify(this.base) };
  }

  get probes(): [ProbeId, TrialRequest][] {
    if (!this.isOwn) return [['call', this.first]];
    return (['call', 'awkward', 'nested'] as const).map((id) => [
      id,
      this.asChat({ messages: [{ role: 'user', content: PROMPTS[id] }] }),
    ]);
  }

  asChat(fields: JsonObject): TrialRequest {
    return { path: this.chatApi.paths[0], body: JSON.stringify({ ...this.chat, ...fields }) };
  }

  followedBy(more: JsonObject[]): TrialRequest {
    return this.asChat({ messages: [...asArray(this.chat.messages), ...more] });
  }

  /** A call and its result, as an agent sends them back. */
  exchange(call: SampleCall, id: string, reasoning?: string): JsonObject[] {
    const isChat = this.chatApi === CHAT;
    const called = { name: call.name, arguments: isChat ? spacedJson(call.arguments) : call.arguments };
    return [
      {
        ...{ role: 'assistant', content: '', tool_calls: [{ id, type: 'function', function: called }] },
        ...(isChat ? { reasoning_content: reasoning, reasoning } : { thinking: reasoning }),
      },
      { role: 'tool', tool_call_id: id, name: call.name, content: SAMPLE_RESULT },
    ];
  }
}
