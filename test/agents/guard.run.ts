/** Each real agent, through the guard to a stock llama-server, runs the command that the model meant. */
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { type AgentId, AGENTS } from '../../src/app/agent-recipes';
import { openRequest } from '../../src/backends/client';
import { runCli } from '../support/cli';
import { startStandIn } from '../support/stand-in';
import { ANSWER, startModel } from './model';
import { DOTTED_COMMAND, MEANT_COMMAND, PROGRAMS, shellValues } from './programs';
import { PATIENCE_MS, sandboxFor } from './sandbox';

const IDS = Object.keys(AGENTS) as AgentId[];
const HOLD_MS = 1000 * Number(process.env.TOKENSCOPE_HOLD_SECONDS ?? 0);
const UNTRACKED = 'only-in-this-folder.txt';

/** The server is silent before its first reply with tools, as over a long prompt, and again before the mend. */
function startSlowly(url: string): Promise<string> {
  const delayed = new Set<string>();
  return startStandIn(async (request, response) => {
    const body = await buffer(request);
    const { method = '', url: target = '' } = request;
    const isTurn = target.includes('/chat/completions') && body.includes('"tools"');
    if ((isTurn || /^(\/v1)?\/completions?$/.test(target)) && !delayed.has(target)) {
      delayed.add(target);
      await sleep(HOLD_MS);
    }
    const [answer] = await once(openRequest({ url }, { method, target }).end(body), 'response');
    answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  });
}

async function expectMended(id: AgentId, holds: boolean) {
  const program = PROGRAMS[id];
  const out = join(ROOT, 'out', 'agents', `${id}-${holds ? 'held' : 'guarded'}`);
  rmSync(out, { recursive: true, force: true });
  mkdirSync(out, { recursive: true });
  const sandbox = sandboxFor(id, { patienceMs: PATIENCE_MS + 2 * HOLD_MS });
  sandbox.saveInProject(UNTRACKED, '');
  const server = await startModel(program);
  const capture = join(out, 'capture');
  const run = await sandbox.start(holds ? await startSlowly(server.url) : server.url, capture, ['--guard']);
  await server.stop();
  writeFileSync(join(out, 'agent.log'), run.stdout + run.stderr);
  expect(run.code, run.stdout + run.stderr).toBe(0);
  expect(run.stdout).toContain(ANSWER);

  const { turns } = JSON.parse((await runCli(['check', capture, '--json'])).stdout);
  const altered = turns.filter(({ guard }) => guard.outcome !== 'passed');
  expect(altered, id).toMatchObject([
    {
      calls: [{ arguments: shellValues(program, DOTTED_COMMAND) }],
      guard: { outcome: 'mended', how: 'go-on', delivered: [{ result: expect.stringContaining(UNTRACKED) }] },
    },
  ]);

  expect(run.stderr).toContain(', 1 mended');
  if (program.history === undefined) return;

  // The agent's own history says what it ran.
  const history = await sandbox.saveHistory(join(out, 'history'));
  const saved = JSON.parse((await runCli(['check', history, '--json'])).stdout);
  expect(
    saved.turns.flatMap(({ calls }) => calls),
    id,
  ).toMatchObject([
    {
      arguments: shellValues(program, MEANT_COMMAND),
      result: expect.stringContaining(UNTRACKED),
      failed: false,
    },
  ]);
}

it.each(IDS)('%s runs git status where the model first wrote .git status', (id) => expectMended(id, false));

if (HOLD_MS > 0) {
  const timeout = PATIENCE_MS + 3 * HOLD_MS;
  it('each agent waits through a long prompt and a long mend', { timeout }, async () => {
    const results = await Promise.allSettled(IDS.map((id) => expectMended(id, true)));
    expect(results.filter(({ status }) => status === 'rejected')).toEqual([]);
  });
}
