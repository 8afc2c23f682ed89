/** What a template loses of an agent's later turns, which the turn that is proven may not show. Nothing is generated. */
import { type Message, message } from '../../../apis/api';
import { CHAT } from '../../../apis/chat';
import { OLLAMA_CHAT } from '../../../apis/ollama';
import type { Renderer } from '../../../backends/backend';
import { isFailure } from '../../../base/failure';
import { SAMPLE_RESULT } from '../../doctor/requests';
import { SAMPLE_TEXT } from '../../doctor/sample-call';
import { fieldsOf, type TrialRequest } from '../../trials/request';

export interface Losses {
  tools: boolean;
  calls: boolean;
  /** They are left out, or cannot be told from the user's words. */
  results: boolean;
  /** Nothing marks who speaks, so the server has no chat template at all. */
  speakers: boolean;
}

const [ID, TOOL] = ['abcdefghi', 'weigh_fruit'];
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
  { path, body }: TrialRequest,
): Promise<Losses | undefined> {
  const api = path.startsWith('/api/') ? OLLAMA_CHAT : CHAT;
  // With other options, Ollama would load the model again.
  const { model, options, chat_template_kwargs } = fieldsOf(body);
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
