/** How long a healthy call and its text wait in the guard, late in a long run. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { openRequest } from '../../../src/backends/client';
import { CHAT, open } from '../../proxy/harness';
import { startProxy } from '../../support/cli';
import { scriptedRequest } from '../../support/scripted-model';
import { startStandIn } from '../../support/stand-in';
import { figure, median } from '../figures';
import { longRun } from '../long-run';
import { startServerFor } from '../long-run-server';
import { startForge } from './forge';
import { thinking } from './models';

const TURNS = { first: 281, last: 320 };
const TOKEN_MS = 10;
const WORDS = 20;
/** The agent runs its tool. */
const PAUSE_MS = 100;

const p95 = (values: number[]) => values.toSorted((a, b) => a - b)[Math.ceil(0.95 * values.length) - 1]!;
const wordsIn = (events: string) => events.match(/(?<="reasoning_content":" ?)w\d+x/g) ?? [];

/** Of the process's main thread, on Linux. Unlike the clock, it does not count the time that other processes take. */
const cpuMs = (pid?: number) =>
  pid && process.platform === 'linux' ? parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8')) / 1e6 : 0;

/** Passes a server's replies on at a fast model's pace, and tells of each event just before it is sent. */
const startPacer = (server: string, onEvent: (event: string) => void, bodyFor: (sent: Buffer) => Buffer) =>
  startStandIn(async (incoming, response) => {
    const passedOn = openRequest({ url: server }, { method: incoming.method!, target: incoming.url! });
    const [answer] = await once(passedOn.end(bodyFor(await buffer(incoming))), 'response');
    const body = await text(answer);
    response.writeHead(answer.statusCode, { 'content-type': answer.headers['content-type'] });
    if (incoming.url !== CHAT) return void response.end(body);
    // The last token's event and the stream's end come together.
    for (const event of body.split(/(?<=\n\n)(?!data: \[DONE\])/)) {
      await sleep(TOKEN_MS);
      onEvent(event);
      response.write(event);
    }
    response.end();
  });

test('the wait for a healthy call', async () => {
  const bodies = Array.from(longRun({ turns: TURNS.last }))
    .slice(TURNS.first - 2)
    .map((turn) =>
      Buffer.from(
        JSON.stringify(scriptedRequest({ ...turn, tools: [...turn.tools, ...scriptedRequest().tools] })),
      ),
    );
  const server = await startServerFor(7423, bodies.at(-1)!, thinking('prefers-space', WORDS));
  const sentAt = new Map<string, number>();
  let last = { at: 0, cpu: 0 };
  let pid: number | undefined;
  let turnOfForge: Buffer | undefined;
  // forge changes the history, whose long stretches would then not be single tokens, so the server gets the agent's own.
  const bodyFor = (sent: Buffer) =>
    turnOfForge && sent.length > 0
      ? Buffer.from(
          JSON.stringify({ ...JSON.parse(String(turnOfForge)), stream: JSON.parse(String(sent)).stream }),
        )
      : sent;
  const upstream = await startPacer(
    server.url,
    (event) => {
      last = { cpu: cpuMs(pid), at: performance.now() };
      for (const word of wordsIn(event)) sentAt.set(word, last.at);
    },
    bodyFor,
  );
  const started: Record<string, { url: string; pid?: number }> = {
    direct: { url: upstream },
    proxy: await startProxy({ upstream }),
    guard: await startProxy({ upstream, args: ['--guard'] }),
    forge: await startForge(upstream, 'llamaserver'),
  };

  async function measure(url: string, body: Buffer) {
    const cpuBefore = cpuMs(pid);
    const delays: number[] = [];
    let got = '';
    let end = { wait: NaN, waitCpu: NaN };
    for await (const chunk of await open(url, body, { headers: { 'content-type': 'application/json' } })) {
      const now = performance.now();
      delays.push(...wordsIn(String(chunk)).map((word) => now - (sentAt.get(word) ?? NaN)));
      if (String(chunk).match(/"finish_reason": ?"tool_calls"/))
        end = { wait: now - last.at, waitCpu: cpuMs(pid) - last.cpu };
      got += chunk;
    }
    expect(end.wait, got).toBeGreaterThan(0);
    await sleep(PAUSE_MS);
    return { ...end, delays, cpu: cpuMs(pid) - cpuBefore };
  }

  const turns = Object.fromEntries(
    Object.keys(started).map((way) => [way, [] as Awaited<ReturnType<typeof measure>>[]]),
  );
  for (const body of bodies) {
    for (const [way, process] of Object.entries(started)) {
      pid = process.pid;
      turnOfForge = way === 'forge' ? body : undefined;
      const turn = await measure(process.url, body);
      // The first stands for all the turns before it.
      if (body !== bodies[0]) turns[way].push(turn);
    }
  }

  const all = (way: string, field: string): number[] => turns[way].flatMap((turn) => turn[field]);
  const each = (field: string, ways = Object.keys(started)) =>
    ways
      .map(
        (way) =>
          `${way} ${p95(all(way, field)).toFixed(1)} ms (median ${median(all(way, field)).toFixed(1)})`,
      )
      .join(', ');
  // forge does its work on another thread.
  const programs = ['proxy', 'guard'];
  figure('from the last token to the call, p95', each('wait'), '20 ms', p95(all('guard', 'wait')) <= 20);
  figure(
    'CPU time in that wait, p95',
    each('waitCpu', programs),
    '20 ms',
    p95(all('guard', 'waitCpu')) <= 20,
  );
  expect(all('guard', 'delays').length).toBe(WORDS * turns.guard.length);
  const added = median(all('guard', 'delays')) - median(all('proxy', 'delays'));
  figure(
    'delay of a token of text, p95',
    each('delays', ['direct', 'proxy', 'guard']),
    'a median within 1 ms of the proxy’s',
    added <= 1,
  );
  console.log(`CPU time for a whole turn, p95: ${each('cpu', programs)}`);
});
