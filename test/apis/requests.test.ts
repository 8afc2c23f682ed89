import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { parseRequest } from '../../src/apis/conversation';
import { apiFor } from '../../src/apis/registry';
import { hasMedia } from '../../src/apis/request';

const schema = { type: 'object' };
const requests = (result) => ({
  chat: {
    tools: [{ type: 'function', function: { name: 'ls', parameters: schema } }],
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: [{ type: 'text', text: 'List it.' }] },
      {
        role: 'assistant',
        content: 'Looking.',
        reasoning_content: 'Use ls.',
        tool_calls: [{ id: 'c1', function: { name: 'ls', arguments: '{"a":1}' } }],
      },
      { role: 'tool', tool_call_id: 'c1', content: result },
    ],
  },
  messages: {
    tools: [{ name: 'ls', input_schema: schema }],
    system: [{ type: 'text', text: 'Be brief.' }],
    messages: [
      { role: 'user', content: 'List it.' },
      {
        role: 'assistant',
        content: [
          { type: 'thinking', thinking: 'Use ls.' },
          { type: 'text', text: 'Looking.' },
          { type: 'tool_use', id: 'c1', name: 'ls', input: { a: 1 } },
        ],
      },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: result }] },
    ],
  },
  responses: {
    tools: [{ type: 'function', name: 'ls', parameters: schema }],
    instructions: 'Be brief.',
    input: [
      { role: 'user', content: [{ type: 'input_text', text: 'List it.' }] },
      { type: 'reasoning', content: [{ type: 'reasoning_text', text: 'Use ls.' }] },
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Looking.' }] },
      { type: 'function_call', call_id: 'c1', name: 'ls', arguments: '{"a":1}' },
      { type: 'function_call_output', call_id: 'c1', output: result },
    ],
  },
});

test.each(Object.entries(requests('a.txt')))('a %s request reads as the one model', (id, request) => {
  expect(apiFor(request).id).toBe(id);
  const { tools, messages } = parseRequest(request);
  expect([...tools.values()]).toEqual([{ name: 'ls', description: '', schema }]);
  expect(messages).toMatchObject([
    { role: 'system', text: 'Be brief.' },
    { role: 'user', text: 'List it.' },
    {
      role: 'assistant',
      text: 'Looking.',
      reasoning: 'Use ls.',
      calls: [{ id: 'c1', name: 'ls', arguments: '{"a":1}' }],
    },
    { role: 'tool', callId: 'c1', text: 'a.txt' },
  ]);
  expect(hasMedia(request)).toBe(false);
});

test.each(Object.entries(requests([{ type: 'image' }])))('an image in a %s result is media', (_, request) => {
  expect(hasMedia(request)).toBe(true);
});

test('a Responses delta goes to the call whose item it names', () => {
  const added = (id) => ({
    type: 'response.output_item.added',
    item: { type: 'function_call', id, call_id: `call_${id}`, name: 'ls' },
  });
  const delta = (item_id, text) => ({ type: 'response.function_call_arguments.delta', item_id, delta: text });
  const frames = [added('a'), added('b'), delta('a', '{"a":1}'), delta('b', '{"b":2}')];
  const { message } = analyseRecords(frames.map((json) => ({ type: 'frame', json })));
  expect(message.calls.map((call) => call.arguments)).toEqual(['{"a":1}', '{"b":2}']);
});
