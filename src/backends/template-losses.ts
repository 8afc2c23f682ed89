/** What a template would lose of an agent's later turns. The server renders a made-up conversation, and nothing is generated. */
import { type Message, message } from '../apis/api';
import { CHAT } from '../apis/chat';
import { OLLAMA_CHAT } from '../apis/ollama';
import { isFailure } from '../base/failure';
import type { JsonObject } from '../base/json';
import type { Renderer } from './backend';

export interface Losses {
  tools: boolean;
  calls: boolean;
  /** They are left out, or cannot be told from the user's words. */
  results: boolean;
  /** Nothing marks who speaks, so the server has no chat template at all. */
  speakers: boolean;
}

const [ID, TOOL] = ['abcdefghi', 'weigh_fruit'];
const [SAMPLE_TEXT, SAMPLE_RESULT] = ['a crate of quinces', 'Eleven pounds and a half'];
const PARAMETERS = { type: 'object', properties: { what: { type: 'string' } }, required: ['what'] };
const TOOLS = [
  { type: 'function', function: { name: TOOL, description: 'Weighs it', parameters: PARAMETERS } },
];
const QUESTION = message('user', { text: 'How heavy is it?' });
const CALL = message('assistant', {
  calls: [{ id: ID, name: TOOL, arguments: JSON.stringify({ what: SAMPLE_TEXT }) }],
});
const RESULT = message('tool', { callId: ID, text: SAMPLE_RESULT });
const RESULT_FROM_USER = message('user', { text: SAMPLE_RESULT });

/** What the server refuses counts as lost. Nothing if it shows no prompt. */
export async function findLosses(
  render: Renderer,
  path: string,
  body: JsonObject,
): Promise<Losses | undefined> {
  const api = path.startsWith('/api/') ? OLLAMA_CHAT : CHAT;
  // With other options, Ollama would load the model again.
  const { model, options, chat_template_kwargs } = body;
  const promptOf = (said: Message[], tools?: unknown): Promise<string | undefined> => {
    const messages = said.flatMap((one) => api.history?.write(one) ?? []);
    const request = { model, options, chat_template_kwargs, messages, tools };
    return render(api.paths[0], JSON.stringify(request)).catch((error: unknown) => {
      if (isFailure(error, 'server-refused')) return undefined;
      throw error;
    });
  };
  const bare = await promptOf([QUESTION]);
  if (bare === undefined) return undefined;
  const tools = !(await promptOf([QUESTION], TOOLS))?.includes(TOOL);
  const after = (last: Message): Promise<string | undefined> =>
    promptOf([QUESTION, CALL, last], tools ? undefined : TOOLS);
  const later = (await after(RESULT)) ?? '';
  const calls = !later.includes(SAMPLE_TEXT);
  // A template that writes calls was made for agents, so its model has learnt its results, marked or not.
  const results = !later.includes(SAMPLE_RESULT) || (calls && later === (await after(RESULT_FROM_USER)));
  return { tools, calls, results, speakers: bare.trim() === QUESTION.text };
}
