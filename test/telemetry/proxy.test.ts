import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { startProxy } from '../support/cli';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { startReceiver } from './receiver';

const [TRACE, PARENT] = ['ab'.repeat(16), 'cd'.repeat(8)];
const PATIENCE = { timeout: 30_000 };

async function setUp(status?: null) {
  const server = await startLlamaServer({ build: 7423, script: 'prefers-space' });
  const receiver = await startReceiver(status);
  const proxy = await startProxy({ upstream: server.url, args: ['--otlp', receiver.url] });
  const ask = async (traceparent = `00-${TRACE}-${PARENT}-01`) => {
    const options = { method: 'POST', headers: { traceparent }, body: JSON.stringify(scriptedRequest()) };
    return (await fetch(`${proxy.url}/v1/chat/completions`, options)).text();
  };
  return { receiver, proxy, ask };
}

describeWith(['llama-7423'], 'proxy --otlp', () => {
  test('sends each turn as it goes, and the last as it stops', async () => {
    const { receiver, proxy, ask } = await setUp();
    await ask();
    await expect.poll(receiver.spans, PATIENCE).toHaveLength(1);
    await ask('no trace');
    const files = (await proxy.waitForTurns(2)).map((file) => basename(file));
    process.kill(proxy.pid, 'SIGINT');
    await expect.poll(receiver.spans, PATIENCE).toMatchObject([
      { trace: TRACE, parent: PARENT, attributes: { 'tokenscope.trace.file': files[0] } },
      { parent: undefined, attributes: { 'tokenscope.trace.file': files[1] } },
    ]);
    expect(receiver.spans()[1].attributes['gen_ai.usage.cache_read.input_tokens']).toBeGreaterThan(0);
  });

  test('answers the agent while the receiver is silent', async () => {
    const { receiver, proxy, ask } = await setUp(null);
    await ask();
    await expect.poll(receiver.bytes, PATIENCE).not.toBe('');
    expect(await ask()).toContain('[DONE]');
    await expect.poll(proxy.stderr, PATIENCE).toContain('Spans could not be sent');
  });
});
