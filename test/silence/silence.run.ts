/** Ten minutes of silence through the extension's proxy. Too slow for `npm test`: run `npm run test:silence`. */
import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'vitest';
import { proxyStatus } from '../../src/proxy/control/client';
import { Transcript } from '../../src/storage/reading/transcript';
import { expect, startWorkbench } from '../editor/workbench';
import { cleanUpLater } from '../support/cleanup';

const SILENCE_MS = 10 * 60_000;
const event = (delta: object, finish: string | null = null) =>
  `data: ${JSON.stringify({ object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`;
const FIRST = event({ role: 'assistant', content: 'Hello' });
const REST = `${event({ content: ' again' })}${event({}, 'stop')}data: [DONE]\n\n`;

async function serve(asked: IncomingMessage, reply: ServerResponse): Promise<void> {
  const body = await text(asked);
  if (asked.url === '/props') {
    reply.end(JSON.stringify({ default_generation_settings: {}, total_slots: 2, model_path: 'silent.gguf' }));
  } else if (asked.url === '/v1/chat/completions') {
    const atStart = body.includes('before the first byte');
    if (atStart) await sleep(SILENCE_MS);
    reply.writeHead(200, { 'content-type': 'text/event-stream' }).write(FIRST);
    if (!atStart) await sleep(SILENCE_MS);
    reply.end(REST);
  } else reply.writeHead(404).end('{}');
}

/** With `node:http`, since `fetch` itself gives up after 300 s. */
async function ask(address: string, content: string): Promise<string> {
  const started = Date.now();
  const sent = request(`${address}/chat/completions`, { method: 'POST', agent: false });
  sent.end(JSON.stringify({ stream: true, messages: [{ role: 'user', content }] }));
  const [reply] = (await once(sent, 'response')) as [IncomingMessage];
  const received = await text(reply);
  console.log(`Silence ${content}: HTTP ${reply.statusCode} after ${(Date.now() - started) / 1000} s`);
  return received;
}

test('a server that is silent for ten minutes loses neither the agent nor the turn', async () => {
  const server = createServer((asked, reply) => void serve(asked, reply));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUpLater(() => server.close().closeAllConnections());
  const editor = await startWorkbench({ vsix: process.env.TOKENSCOPE_VSIX });
  await editor.connect(`127.0.0.1:${(server.address() as AddressInfo).port}`);
  await expect(editor.toast('Connected')).toBeVisible({ timeout: 60_000 });
  const proxy = (await proxyStatus(editor.port))!;
  console.log(`Connected at ${new Date().toISOString()}`);

  const replies = await Promise.all(
    ['before the first byte', 'in mid-stream'].map((when) => ask(editor.address, when)),
  );
  expect(replies).toEqual([FIRST + REST, FIRST + REST]);
  await expect.poll(() => proxyStatus(editor.port)).toMatchObject({ pid: proxy.pid, activeTurns: 0 });
  const capture = Transcript.open(proxy.out, { follow: false });
  expect(capture.turnCount).toBe(2);
  for (const index of [0, 1]) expect(capture.turn(index).findings).toEqual([]);
  await expect(editor.timeline.flow).toContainText(/Hello.again/);
  await expect(editor.status).toContainText('0 findings');
});
