import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { addExperiment } from '../../src/experiments/tasks';
import { isKept } from '../../src/storage/captures/kept';
import { sharedPath } from '../../src/storage/captures/names';
import { longRun, longTrace } from '../bench/long-run';
import { experiment, turnIn } from '../storage/captures/turns';
import { runCli, startCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startStandIn } from '../support/stand-in';

const [TRACE] = [...longRun({ turns: 20 })].slice(-1).map(longTrace);

it('compacts a capture, whose turn takes an experiment and is saved with it', async () => {
  const [dir, out] = [scratchDir(), join(scratchDir(), 'turn.tokens.jsonl')];
  const file = turnIn(dir, 1, TRACE);
  expect(await runCli(['compact', dir])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Compacted 1 of 1 turn'),
  });
  expect(existsSync(sharedPath(dir))).toBe(true);
  addExperiment(file, experiment('later'));
  expect(isKept(file)).toBe(true);
  expect((await runCli(['extract', file, '--out', out])).code).toBe(0);
  const saved = readFileSync(out, 'utf8');
  expect(saved.startsWith(TRACE)).toBe(true);
  expect(saved.slice(TRACE.length)).toContain('"summary":"later"');
});

it('is done by the proxy unasked', async () => {
  const dir = scratchDir();
  const file = turnIn(dir, 1, TRACE);
  const upstream = await startStandIn((_request, response) => response.writeHead(404).end());
  await startCli(['proxy', '--upstream', upstream, '--port', '0', '--out', dir]);
  await expect.poll(() => existsSync(file), { timeout: 30_000 }).toBe(false);
  expect(existsSync(sharedPath(dir))).toBe(true);
});
