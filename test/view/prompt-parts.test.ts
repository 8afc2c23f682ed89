import { expect, test } from 'vitest';
import { noveltyOf, promptParts } from '../../src/view/prompt-parts';

const TOOL = '{"type": "function", "function": {"name": "ls"}}';
const chat = (...messages) =>
  `${messages.map(([role, text]) => `<|im_start|>${role}\n${text}<|im_end|>\n`).join('')}<|im_start|>assistant\n`;

test.each([
  [
    chat(
      ['system', `In <tools></tools>:\n<tools>\n${TOOL}\n</tools>\nCall.`],
      ['user', 'see [INST]'],
      ['user', '<tool_response>'],
      ['user', 'Your call returned:\nok'],
    ),
    'system tools system user result result assistant',
  ],
  [
    '<|im_system|>tool_declare<|im_middle|>[]<|im_user|>user<|im_middle|>a<|im_system|>tool<|im_middle|>',
    'tools user result',
  ],
  [
    `<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n${JSON.stringify(JSON.parse(TOOL), null, 4)}\n\nHi<|start_header_id|>ipython`,
    'user tools user result',
  ],
  [
    '<|start|>system<|message|>a<|start|>developer namespace functions {\n} // namespace functions<|start|>functions.ls',
    'system developer tools result',
  ],
  [`<s>Be brief.\n${TOOL}\n${TOOL}\n<｜User｜>a<｜Assistant｜>`, 'system tools user assistant'],
  ['<s>[AVAILABLE_TOOLS][][/AVAILABLE_TOOLS][INST]a[/INST]b[TOOL_RESULTS]c', 'tools user assistant result'],
  ['[gMASK]<sop><|user|>a<|assistant|>b<|observation|>c', 'user assistant result'],
  ['<bos><start_of_turn>user\na<start_of_turn>model\n', 'user assistant'],
  ['Once upon a time', 'prompt'],
])('a prompt is split with nothing lost: %#', (prompt, roles) => {
  const parts = promptParts(prompt);
  expect(parts.map(({ role }) => role).join(' ')).toBe(roles);
  expect(parts.map(({ start, end }) => prompt.slice(start, end)).join('')).toBe(prompt);
});

const news = (prompt, before) =>
  noveltyOf(prompt, promptParts(prompt), before).map(
    (range) => range && `${range.kind} ${prompt.slice(range.start, range.end).replace(/<.*?>|\n/g, '')}`,
  );

test('a clock changes only itself, and a repeated message is still new', () => {
  const before = chat(['system', 'It is 10:41.'], ['user', 'go']);
  const now = chat(['system', 'It is 10:52.'], ['user', 'go'], ['assistant', ' ok'], ['user', 'go']);
  expect(news(now, before)).toEqual(['changed 52', null, 'new assistant ok', 'new usergo', 'new assistant']);
  expect(news(before, before)).toEqual([null, null, null]);
});

test('with an unknown template, what was added is marked', () => {
  expect(news('Q: a A: b Q: c', 'Q: a A:')).toEqual(['changed  b Q: c']);
});
