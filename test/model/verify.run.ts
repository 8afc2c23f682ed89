/** `npm run test:verify`: a real model passes against itself after a restart, and fails against another quant. */
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { runCli, startProxy } from '../support/cli';
import { fixture } from '../support/files';
import { AGENTS } from './agents';
import { startGivenServer } from './given-server';
import { TASKS } from './workspace';

const CAPTURE = join(ROOT, 'out', 'verify');
const TURNS = 10;
const SEED = Number(process.env.TOKENSCOPE_MODEL_SEED ?? 1);
const FLAGS = ['-c', '4096', '--chat-template-file', fixture('real-model', 'template.jinja')];

beforeAll(async () => {
  const server = await startGivenServer(FLAGS);
  const proxy = await startProxy({ upstream: server.url });
  const agent = AGENTS.openai(proxy.url);
  for (const [at, task] of TASKS.slice(0, TURNS).entries()) await agent(task, SEED * 100 + at);
  await proxy.waitForTurns(TURNS);
  await proxy.stop();
  await server.stop();
  rmSync(CAPTURE, { recursive: true, force: true });
  cpSync(proxy.dir, CAPTURE, { recursive: true });
});

test.each([
  ['TOKENSCOPE_MODEL', 0],
  ['TOKENSCOPE_OTHER_MODEL', 1],
])('with %s, verify exits %i', async (model, wanted) => {
  const server = await startGivenServer(FLAGS, model);
  const started = Date.now();
  const { code, stdout, stderr } = await runCli(['verify', CAPTURE, '--upstream', server.url]);
  await server.stop();
  console.log(`--- ${Math.round((Date.now() - started) / 1000)} s\n${stderr}${stdout}`);
  expect(code).toBe(wanted);
});
