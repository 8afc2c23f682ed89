/** `npm run test:model`. It leaves its captures in out/real-model, to be read in the product. */
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { runCli, startProxy } from '../support/cli';
import type { LlamaServer } from '../support/llama-server';
import { AGENTS, type ReceivedCall } from './agents';
import { startRealModel } from './real-model';
import { checkRecovery } from './recovery';
import { TASKS } from './workspace';

const TURNS = Number(process.env.TOKENSCOPE_MODEL_TURNS ?? 7);
const OUT = join(ROOT, 'out', 'real-model');
const FLAGS = { verbose: ['-v', '--log-disable'], stock: [] };
const SESSIONS = Object.keys(FLAGS).flatMap((flags) =>
  Object.keys(AGENTS).map((client) => ({ flags, client })),
);
/** On a sound server, each of these would be a false alarm. */
const SERVER_FAULTS = ['grammar-violation', 'parser-mismatch', 'stream-protocol', 'broken-history'];

describe.each([7423, 9222] as const)('a real model on b%i', (build) => {
  const servers: Record<string, LlamaServer> = {};
  const captures: { flags: string; client: string; dir: string }[] = [];
  beforeAll(async () => {
    for (const [flags, args] of Object.entries(FLAGS)) servers[flags] = await startRealModel({ build, args });
  });
  afterAll(() => Promise.all(Object.values(servers).map((server) => server.stop())));

  test.each(SESSIONS)('$client gets the calls that check reads, on a $flags server', async (session) => {
    const { flags, client } = session;
    const proxy = await startProxy({ upstream: servers[flags].url });
    const agent = AGENTS[client](proxy.url);
    const received: ReceivedCall[][] = [];
    for (let turn = 0; turn < TURNS; turn++) {
      const number = SESSIONS.indexOf(session) * TURNS + turn;
      received.push(await agent(TASKS[number % TASKS.length], build + number));
    }
    await proxy.waitForTurns(TURNS);
    await proxy.stop();
    const dir = join(OUT, `b${build}-${flags}-${client}`);
    rmSync(dir, { recursive: true, force: true });
    cpSync(proxy.dir, dir, { recursive: true });
    captures.push({ flags, client, dir });

    const { turns } = JSON.parse((await runCli(['check', dir, '--json', '--tokens'])).stdout);
    expect(turns).toHaveLength(TURNS);
    expect(received.flat().length).toBeGreaterThan(0);
    for (const [at, { file, calls, findings, tokens }] of turns.entries()) {
      expect(calls.slice(0, received[at].length), file).toEqual(received[at]);
      if (received[at].length === 0) expect(findings, file).not.toEqual([]);
      expect(
        findings.filter(({ rule }) => SERVER_FAULTS.includes(rule)),
        file,
      ).toEqual([]);
      expect(
        tokens.filter(({ grammar }) => grammar.state === 'violated'),
        file,
      ).toEqual([]);
    }
  });

  test('recovery gives no wrong token', async () => {
    const streamed = captures.filter(({ client }) => client === 'openai' || client === 'ai');
    const total = await checkRecovery(
      streamed.map(({ flags, dir }) => ({ dir, url: servers[flags].url })),
      servers.verbose.url,
    );
    console.log(`b${build}`, total);
    expect(total.wrong).toEqual([]);
    expect(total.compared).toBeGreaterThan(total.withheld / 2);
  });
});
