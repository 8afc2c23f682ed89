import { expect, test } from 'vitest';
import { rerunTurn } from '../../src/experiments/rerun';
import { proveFinding } from '../../src/experiments/tasks';
import { sendRequest } from '../../src/exchange/send';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { readTurn } from '../support/turns';

describeWith(['llama-9222'], 'a turn of /v1/messages', () => {
  async function record(messages) {
    const upstream = await startLlamaServer({ build: 9222, script: 'prefers-space' });
    const body = JSON.stringify({ max_tokens: 8, messages });
    const file = await sendRequest({ upstream, body, path: '/v1/messages', out: { dir: scratchDir() } });
    return { file, work: { upstream, signal: new AbortController().signal } };
  }

  test('runs again on its own route, though it looks like a chat request', async () => {
    const { file, work } = await record([{ role: 'user', content: 'Hello' }]);
    const again = await rerunTurn(readTurn(file), { dir: scratchDir() }, work);
    expect(readTurn(again).request.path).toBe('/v1/messages');
  });

  test('with tool blocks is not said to have images', async () => {
    const { file, work } = await record([
      { role: 'user', content: 'Hello' },
      { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'ls', input: {} }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: 'b' }] },
    ]);
    expect(await proveFinding(file, undefined, work)).toMatchObject({ cause: 'client' });
  });
});
