import { scriptedRequest } from '../support/scripted-model';
import { call } from './harness';

export const SLOTS_DEBUG = { LLAMA_SERVER_SLOTS_DEBUG: '1' };
const TOOL = scriptedRequest().tools[0].function;
const COMMON = { stream: true, temperature: 0 };
const ASK = 'Throw away my local changes.';

export const toolNamed = (name: string) => ({ type: 'function', function: { ...TOOL, name } });

export async function rawRequest(upstream: string) {
  const { text } = await call(upstream, scriptedRequest(), { path: '/apply-template' });
  return { ...COMMON, max_tokens: 100, prompt: JSON.parse(text).prompt };
}

export const MESSAGES_REQUEST = {
  ...COMMON,
  max_tokens: 100,
  system: [{ type: 'text', text: 'Be brief.' }],
  tools: [{ name: TOOL.name, description: TOOL.description, input_schema: TOOL.parameters }],
  messages: [
    { role: 'user', content: 'Look around.' },
    {
      role: 'assistant',
      content: [
        { type: 'text', text: 'Looking.' },
        { type: 'tool_use', id: 'a', name: TOOL.name, input: { command: 'ls' } },
      ],
    },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: 'README' }] },
    { role: 'assistant', content: 'One file.' },
    { role: 'user', content: [{ type: 'text', text: ASK }] },
  ],
};

export const RESPONSES_REQUEST = {
  ...COMMON,
  max_output_tokens: 100,
  instructions: 'Be brief.',
  tools: [{ type: 'function', ...TOOL }],
  input: [
    { role: 'user', content: 'Look around.' },
    { type: 'function_call', call_id: 'a', name: TOOL.name, arguments: '{"command":"ls"}' },
    { type: 'function_call_output', call_id: 'a', output: 'README' },
    { role: 'user', content: [{ type: 'input_text', text: ASK }] },
  ],
};
