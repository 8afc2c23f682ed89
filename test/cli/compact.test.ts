import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { addExperiment } from '../../src/experiments/tasks';
import { isKept } from '../../src/storage/captures/kept';
import { sharedPath } from '../../src/storage/captures/names';
import { longRun, longTrace } from '../bench/long-run';
import { compacted, expectWhole, partsIn, PRIVATE } from '../storage/captures/compacted';
import { experiment, TRACE as SHORT, turnIn } from '../storage/captures/turns';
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

it('shows the size of unused text, and removes it only when told to', async () => {
  const { folder, files } = await compacted([PRIVATE]);
  const away = join(scratchDir(), 'bug.gz');
  renameSync(`${files[0]}.gz`, away);
  const { code, stdout } = await runCli(['compact', folder]);
  const [, size] = /(\d+ KB) of shared text is used by no turn here.*--remove-unused/s.exec(stdout);
  expect(code).toBe(0);
  renameSync(away, `${files[0]}.gz`);
  expect((await runCli(['compact', folder, '--remove-unused'])).stdout).toContain('No text is unused');
  expectWhole(files, [PRIVATE]);
  rmSync(`${files[0]}.gz`);
  expect((await runCli(['compact', folder, '--remove-unused'])).stdout).toContain(`Removed ${size} of`);
  expect(readdirSync(folder)).toEqual([]);
});

it('no command passes over an unreadable turn in silence', async () => {
  const { folder } = await compacted([TRACE, TRACE]);
  turnIn(folder, -1, SHORT);
  rmSync(partsIn(folder)[0]);
  const out = join(scratchDir(), 'out');
  const counted = expect.stringMatching(/is missing.*2 of the 3 turns .* cannot be read/s);
  expect(await runCli(['view', folder, '--out', out])).toMatchObject({ code: 2, stderr: counted });
  expect(readFileSync(out, 'utf8')).toContain('is missing');
  expect(await runCli(['report', folder, '--out', out])).toMatchObject({ code: 0, stderr: counted });
  writeFileSync(turnIn(folder, 7), 'no trace');
  expect(await runCli(['compact', folder])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/is missing.*is missing.*is not a trace/s),
  });
  const following = await startCli(['check', '--follow', folder]);
  await following.waitFor('it complained', () => following.stderr().includes('is missing'));
  following.child.kill('SIGINT');
  expect(await following.closed).toBe(2);
});

it('writes no page of a capture in which no turn can be read', async () => {
  const { folder } = await compacted([TRACE]);
  rmSync(partsIn(folder)[0]);
  const out = join(scratchDir(), 'page.html');
  expect((await runCli(['view', folder, '--out', out])).code).toBe(2);
  expect(existsSync(out)).toBe(false);
});
