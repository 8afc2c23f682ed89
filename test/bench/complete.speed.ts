import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { call } from '../proxy/harness';
import { startProxy } from '../support/cli';
import { startLlamaServer } from '../support/llama-server';
import { scriptedRequest } from '../support/scripted-model';
import { startStandIn } from '../support/stand-in';
import { readTurn } from '../support/turns';
import { figure } from './figures';

const TURNS = 12;
const PAUSE_MS = 3000;
const QUESTION_MS = 200;
/** One slot and no second cache, so whatever recovery rewinds, the agent has to read again. */
const SERVER_FLAGS = ['-np', '1', '--cache-ram', '0'];
const AGENT_HEADER = 'x-agent';

/** Delays the answer to every request but the agent's. The server has done its work by then, even if the asker leaves. */
function slowed(server: string): Promise<string> {
  return startStandIn(async (request, response) => {
    const body = (await text(request)) || undefined;
    const reply = await fetch(server + request.url, { method: request.method, body });
    const answer = await reply.text();
    if (!(AGENT_HEADER in request.headers)) await sleep(QUESTION_MS);
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') ?? '' }).end(answer);
  });
}

/** Gives the prompt tokens that the server read for the agent, and the turns as they stand after the last pause. */
async function converse(complete: boolean, sampling: object) {
  const server = await startLlamaServer({ build: 9222, script: 'prefers-space', args: SERVER_FLAGS });
  const proxy = await startProxy({
    upstream: await slowed(server.url),
    args: complete ? ['--complete'] : [],
  });
  const messages: object[] = [];
  let read = 0;
  for (let turn = 0; turn < TURNS; turn++) {
    messages.push({ role: 'user', content: `Step ${turn}. ${'Go on. '.repeat(30)}` });
    const request = scriptedRequest({ messages, temperature: 0.7, ...sampling });
    const reply = await call(proxy.url, request, { headers: { [AGENT_HEADER]: '1' } });
    expect(reply.status).toBe(200);
    read += Number([...reply.text.matchAll(/"prompt_n":(\d+)/g)].at(-1)?.[1]);
    if (complete) await sleep(PAUSE_MS);
  }
  const files = await proxy.waitForTurns(TURNS);
  await proxy.stop();
  await server.stop();
  const unknown = files.map((file) => readTurn(file).unknownTokens);
  return {
    read,
    whole: unknown.filter((count) => count === 0).length,
    unknown: unknown.reduce((a, b) => a + b),
  };
}

test.each([
  ['with a seed', { seed: 1 }],
  ['with no seed', { seed: undefined }],
])("--complete in an agent's short pauses, %s", async (name, sampling) => {
  const without = await converse(false, sampling);
  const { read, whole, unknown } = await converse(true, sampling);
  expect(without.whole).toBe(0);
  const ratio = read / without.read;
  figure(
    `prompt tokens that the agent reads under --complete, ${name}`,
    `${ratio.toFixed(2)}× (${read} against ${without.read})`,
    '1.2×',
    ratio <= 1.2,
  );
  figure(
    `recovered in ${PAUSE_MS / 1000} s pauses, ${name}`,
    `${whole} of ${TURNS} turns whole, ${unknown} tokens still withheld against ${without.unknown}`,
    'most turns',
    whole > TURNS / 2,
  );
});
