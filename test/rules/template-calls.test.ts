import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { BASH, hermesCall, turnOf } from './harness';

const CALL = hermesCall('bash', '{"command": "ls"}');
const TIGHT_CALL = CALL.replaceAll('\n', '');
const templateWith = (calls) =>
  '{%- if tools %}<|im_start|>system\n{{ tools | tojson }}<|im_end|>{% endif -%}' +
  `{%- for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content or '' }}${calls}<|im_end|>{% endfor -%}` +
  '{%- if add_generation_prompt %}<|im_start|>assistant\n{% endif -%}';
const WRITES_CALLS =
  '{% for call in message.tool_calls %}<tool_call>\n{"name": "{{ call.name }}"}{% endfor %}';

const lost = (content, template, ...records) =>
  turnOf({
    request: { tools: [BASH] },
    message: { role: 'assistant', content },
    records: [{ type: 'server', flavor: 'fork', template }, ...records],
  }).findings[0];
const waitingFor = (value) => ({
  ...{ type: 'grammar', source: 'slots', text: 'root ::= "x"', lazy: true },
  triggers: [{ kind: 'word', value }],
});

test('a call is lost by a template that writes none, unless the server has a parser of its own for the family', () => {
  expect(lost(CALL, templateWith(''))).toMatchObject({ kind: 'template-writes-none', cause: 'template' });
  const named = { type: 'settings', values: { chat_format: 'Hermes 2 Pro' } };
  expect(lost(CALL, templateWith(''), named).cause).toBe('parser');
  expect(lost(CALL, templateWith(WRITES_CALLS)).cause).toBe('parser');
  // Ollama shows this for a model that its own code renders.
  expect(lost(CALL, '{{ .Prompt }}').cause).toBe('parser');
});

test("a trigger that differs from the call's start only in its spacing is the template's", () => {
  const template = templateWith(WRITES_CALLS);
  expect(lost(TIGHT_CALL, template, waitingFor('<tool_call>\n'))).toMatchObject({
    cause: 'template',
    evidence: [expect.stringContaining('`<tool_call>\\n`, and the model wrote `<tool_call>{`')],
  });
  expect(lost(CALL, template, waitingFor('<tool_call>\n')).cause).toBe('parser');
});

describeWith(['llama-9222'], 'on a real server', () => {
  const pieces = [
    '<|go|>',
    '<tool_call>',
    '\n{"name": "bash", "arguments": {"command": "ls"}}\n',
    '</tool_call>',
    '<|im_end|>',
  ];

  async function findingsUnder(template) {
    const next = Object.fromEntries(pieces.slice(0, -1).map((piece, at) => [piece, { [pieces[at + 1]]: 1 }]));
    next['\n'] = next['<|go|>'];
    const control = ['[BOS]', '<|im_start|>', '<|im_end|>'];
    const script = { template, eos: '<|im_end|>', control, markers: ['<tool_call>', '</tool_call>'], next };
    const server = await startLlamaServer({ build: 9222, script });
    const [request, out] = ['request.json', 'turn.tokens.jsonl'].map((name) => join(scratchDir(), name));
    const messages = [{ role: 'user', content: 'List the files.' }];
    writeFileSync(request, JSON.stringify({ messages, tools: [BASH], temperature: 0, stream: true }));
    await runCli(['send', request, '--upstream', server.url, '--out', out]);
    await server.stop();
    return JSON.parse((await runCli(['check', '--json', out])).stdout).turns[0].findings;
  }

  test('the Jinja that the finding gives cures it', async () => {
    const [{ cause, evidence, advice }] = await findingsUnder(templateWith(''));
    expect([cause, advice]).toEqual(['template', expect.stringContaining('--chat-template-file')]);
    expect(await findingsUnder(templateWith(/\{%- for call.*%\}/.exec(evidence.join())[0]))).toEqual([]);
  });
});
