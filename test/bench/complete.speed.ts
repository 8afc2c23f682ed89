import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { call, CHAT } from '../proxy/harness';
import { startProxy } from '../support/cli';
import { startLlamaServer } from '../support/llama-server';
import { scriptedRequest } from '../support/scripted-model';
import { passOn, startStandIn } from '../support/stand-in';
import { readTurn } from '../support/turns';
import { figure } from './figures';

const TURNS = 20;
const PAUSE_MS = 3000;
const QUESTION_MS = 200;
/** One slot and no second cache, so whatever recovery rewinds, the agent has to read again. */
const SERVER_FLAGS = ['-np', '1', '--cache-ram', '0'];

/** Delays the answer to every request but the agent's. The server has done its work by then, even if the asker leaves. */
function slowed(server: string): Promise<string> {
  return startStandIn(async (request, response) => {
    const body = (await text(request)) || undefined;
    const reply = await passOn(server, request, body);
    const answer = await reply.text();
    const isAgents = request.url === CHAT && JSON.parse(body).stream;
    if (!isAgents) await sleep(QUESTION_MS);
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') ?? '' }).end(answer);
  });
}

/** Gives the prompt tokens that the server read for the agent, and the turns as they stand after the last pause. */
async function converse(complete: boolean) {
  const server = await startLlamaServer({ build: 9222, script: 'prefers-space', args: SERVER_FLAGS });
  const proxy = await startProxy({
    upstream: await slowed(server.url),
    args: complete ? ['--complete'] : [],
  });
  const messages: object[] = [];
  let read = 0;
  for (let turn = 0; turn < TURNS; turn++) {
    messages.push({ role: 'user', content: `Step ${turn}. ${'Go on. '.repeat(30)}` });
    const request = scriptedRequest({ messages, temperature: 0.7 });
    const reply = await call(proxy.url, request);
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

test("--complete in an agent's short pauses", async () => {
  const without = await converse(false);
  const { read, whole, unknown } = await converse(true);
  expect(without.whole).toBe(0);
  const ratio = read / without.read;
  figure(
    'prompt tokens that the agent reads under --complete',
    `${ratio.toFixed(2)}× (${read} against ${without.read})`,
    '1.2×',
    ratio <= 1.2,
  );
  figure(
    `withheld tokens recovered in ${PAUSE_MS / 1000} s pauses`,
    `${without.unknown - unknown} of ${without.unknown}, with ${whole} of ${TURNS} turns whole`,
    'most tokens',
    unknown < without.unknown / 2,
  );
});
