/** `npm run test:model`. It leaves its captures in out/real-model, to be read in the product. */
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { runCli, startProxy } from '../support/cli';
import type { LlamaServer } from '../support/llama-server';
import { AGENTS, type ReceivedCall } from './agents';
import { startRealModel } from './real-model';
import { type Capture, checkRecovery, loggedReplies } from './recovery';
import { TASKS } from './workspace';

const TURNS = Number(process.env.TOKENSCOPE_MODEL_TURNS ?? 7);
const OUT = join(ROOT, 'out', 'real-model');
/** Both log each token. `-lv 5` changes only the log, so that server's replies are those of one with no flags. */
const FLAGS = { verbose: ['-v'], stock: ['-lv', '5'] };
/** Recovery was tuned with 0. */
const FIRST_SEED = Number(process.env.TOKENSCOPE_MODEL_SEED ?? 1000);
const SESSIONS = Object.keys(FLAGS).flatMap((flags) =>
  Object.keys(AGENTS).map((client) => ({ flags, client })),
);
/** On a sound server, each of these would be a false alarm. */
const SERVER_FAULTS = ['grammar-violation', 'parser-mismatch', 'stream-protocol', 'broken-history'];

describe.each([7423, 9222] as const)('a real model on b%i', (build) => {
  const servers: Record<string, LlamaServer> = {};
  const captures: (Capture & { flags: string; client: string })[] = [];
  beforeAll(async () => {
    for (const [flags, args] of Object.entries(FLAGS)) servers[flags] = await startRealModel({ build, args });
  });
  afterAll(() => Promise.all(Object.values(servers).map((server) => server.stop())));

  test.each(SESSIONS)('$client gets the calls that check reads, on a $flags server', async (session) => {
    const { flags, client } = session;
    const proxy = await startProxy({ upstream: servers[flags].url });
    const logged = servers[flags].log().length;
    const agent = AGENTS[client](proxy.url);
    const received: ReceivedCall[][] = [];
    for (let turn = 0; turn < TURNS; turn++) {
      const number = FIRST_SEED + SESSIONS.indexOf(session) * TURNS + turn;
      received.push(await agent(TASKS[number % TASKS.length], build + number));
    }
    await proxy.waitForTurns(TURNS);
    await proxy.stop();
    const dir = join(OUT, `b${build}-${flags}-${client}`);
    rmSync(dir, { recursive: true, force: true });
    cpSync(proxy.dir, dir, { recursive: true });
    captures.push({ flags, client, dir, truth: loggedReplies(servers[flags].log().slice(logged)) });

    const { turns } = JSON.parse((await runCli(['check', dir, '--json', '--tokens'])).stdout);
    expect(turns).toHaveLength(TURNS);
    expect(received.flat().length).toBeGreaterThan(0);
    for (const [at, { file, calls, findings, tokens }] of turns.entries()) {
      const read = calls.map((call) => ({ name: call.name, arguments: call.arguments }));
      expect(read.slice(0, received[at].length), file).toEqual(received[at]);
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

  // Without the seed only the search is left. That is slow, so it gets half of the turns.
  test.each([
    { seed: 'with', clients: ['openai', 'ai'] },
    { seed: 'without', clients: ['openai'] },
  ])('recovery gives no wrong token $seed the seed', async ({ seed, clients }) => {
    let recovered = 0;
    for (const [flags, { url }] of Object.entries(servers)) {
      const own = captures.filter((one) => one.flags === flags && clients.includes(one.client));
      const total = await checkRecovery(own, url, seed === 'with');
      console.log(`b${build}, ${flags}, ${seed} the seed:`, total);
      expect(total.wrong).toEqual([]);
      recovered += total.recovered;
    }
    expect(recovered).toBeGreaterThan(0);
  });
});
