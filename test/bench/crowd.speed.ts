import { test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { call, readRecords } from '../proxy/harness';
import { SLOTS_DEBUG, toolNamed } from '../proxy/requests';
import { startProxy } from '../support/cli';
import { startLlamaServer } from '../support/llama-server';
import { scriptedRequest } from '../support/scripted-model';
import { figure } from './figures';

const AT_ONCE = 32;
const ROUNDS = 3;
/** The two ways in which these builds show a grammar. */
const SETUPS = {
  '/slots': { env: SLOTS_DEBUG, args: ['-np', '4'] },
  '-v': { args: ['-np', '4', '-v', '--log-disable'] },
};

test.each([7423, 9222] as const)('turns that get their grammar in a crowd on b%i', async (build) => {
  for (const [route, setup] of Object.entries(SETUPS)) {
    const server = await startLlamaServer({ build, script: 'prefers-space', ...setup });
    const proxy = await startProxy({ upstream: server.url });
    const counts: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      // Each round has a tool of its own, so no earlier round has shown its grammar.
      const name = `only_in_round_${round}`;
      const tools = [...scriptedRequest().tools, toolNamed(name)];
      const ask = (_: unknown, at: number) =>
        call(proxy.url, scriptedRequest({ tools, messages: [{ role: 'user', content: `Task ${at}.` }] }));
      await Promise.all(Array.from({ length: AT_ONCE }, ask));
      const files = (await proxy.waitForTurns((round + 1) * AT_ONCE)).slice(-AT_ONCE);
      counts.push(
        files.filter((file) => analyseRecords(readRecords(file)).grammar?.text.includes(name)).length,
      );
    }
    await Promise.all([proxy.stop(), server.stop()]);
    figure(
      `turns that get their grammar, ${AT_ONCE} at once on 4 slots of b${build} with ${route}`,
      counts.join(', '),
      'all',
      counts.every((count) => count === AT_ONCE),
    );
  }
});
