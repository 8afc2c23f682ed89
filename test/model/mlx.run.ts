/** The plain OpenAI-compatible path, on real mlx-lm. */
import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { check } from '../../src/app/index';
import { probeServer } from '../../src/backends/registry';
import { call, proxyTo } from '../proxy/harness';
import { fixture, freePort } from '../support/files';
import { answers, startProcess } from '../support/processes';
import { given } from './given-server';

const TOOL = {
  type: 'function',
  function: { name: 'ls', parameters: { type: 'object', properties: { path: { type: 'string' } } } },
};
const QUESTION = {
  messages: [{ role: 'user', content: 'What is the capital of France?' }],
  temperature: 0,
  max_tokens: 30,
  stop: ['.'],
};
const CALL = { name: 'ls', arguments: '{"path": "src"}' };
/** So small a model makes a call only after it has seen some. */
const SHOWN_CALLS = [1, 2].flatMap((id) => [
  { role: 'user', content: 'List src' },
  { role: 'assistant', content: '', tool_calls: [{ id: `c${id}`, type: 'function', function: CALL }] },
]);

let url;
beforeAll(async () => {
  const port = await freePort();
  url = `http://127.0.0.1:${port}`;
  const template = readFileSync(fixture('real-model', 'template.jinja'), 'utf8');
  const server = startProcess(
    given('TOKENSCOPE_MLX_SERVER', 'the path of mlx_lm.server'),
    [
      '--model',
      given('TOKENSCOPE_MODEL', 'the folder of SmolLM2-135M-Instruct'),
      '--chat-template',
      template,
      '--port',
      `${port}`,
    ],
    { env: { ...process.env, HF_HUB_OFFLINE: '1' } },
  );
  await server.waitFor('it was ready', () => answers(`${url}/health`));
});

const withoutIds = (text) =>
  text.replace(/^: keepalive.*\n\n|"(id|created|cached_tokens)": ("[^"]*"|\d+)/gm, '');

async function through(request, options = {}) {
  const proxy = await proxyTo(url, options);
  const { text } = await call(proxy.url, request);
  await proxy.turns(1);
  return { text, turn: (await check(proxy.out)).turns[0] };
}

test('it is taken for a plain server', async () => {
  expect((await probeServer({ url })).summary).toContain('an OpenAI-compatible server');
});

test('a stream arrives as it was sent, with no fault', async () => {
  const request = { ...QUESTION, stream: true };
  const { text, turn } = await through(request);
  expect(withoutIds(text)).toBe(withoutIds((await call(url, request)).text));
  expect(turn).toMatchObject({ outcome: 'answered', findings: [] });
});

test('its probabilities, which do not spell the reply, give no finding', async () => {
  const { turn } = await through({ ...QUESTION, logprobs: true, top_logprobs: 3 });
  expect(turn).toMatchObject({ outcome: 'answered', findings: [] });
});

test('a call that comes as text is delivered by the guard', async () => {
  const messages = [...SHOWN_CALLS, { role: 'user', content: 'List src' }];
  const request = { ...QUESTION, messages, tools: [TOOL], stream: true };
  const { turn } = await through(request, { guard: { mode: 'mend' } });
  expect(turn.guard).toMatchObject({
    outcome: 'mended',
    delivered: [{ name: 'ls', arguments: { path: 'src' } }],
  });
});
