import {
  copyFileSync,
  existsSync,
  lstatSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { runCli } from '../support/cli';
import { freePort, scratchDir } from '../support/files';

const DEMO = join(ROOT, 'media/demo/dot-prefix.tokens.jsonl');
/** Each use fails before it would connect. */
const NO_SERVER = ['--upstream', `http://127.0.0.1:${await freePort()}`];

function capture() {
  const folder = scratchDir();
  const turns = ['a', 'b'].map((name) => join(folder, `${name}.tokens.jsonl`));
  for (const turn of turns) copyFileSync(DEMO, turn);
  return { folder, turns };
}

test.each([['view'], ['report'], ['diff', ...NO_SERVER]])(
  '%s never writes over a turn of its capture',
  async (verb, ...more) => {
    const { folder, turns } = capture();
    const { code, stderr } = await runCli([verb, folder, '--out', turns[1], ...more]);
    expect([code, stderr]).toEqual([2, expect.stringContaining('names the input')]);
    expect(readFileSync(turns[1])).toEqual(readFileSync(DEMO));
  },
);

test('a page is private, goes where a link points, and names a folder that is missing', async () => {
  const [page, link] = ['page.html', 'link.html'].map((name) => join(scratchDir(), name));
  writeFileSync(page, 'old', { mode: 0o644 });
  symlinkSync(page, link);
  expect((await runCli(['view', DEMO, '--out', link])).code).toBe(0);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(statSync(page).mode & 0o777).toBe(0o600);
  expect(readFileSync(page, 'utf8')).toContain('execute_command');
  const missing = join(scratchDir(), 'absent', 'page.html');
  expect((await runCli(['view', DEMO, '--out', missing])).stderr).toContain(`Cannot write ${missing}`);
});

test('diff refuses flags that it could not honour', async () => {
  const out = join(scratchDir(), 'out');
  expect((await runCli(['diff', DEMO, DEMO, '--out', out])).stderr).toContain('--out is for the trace');
  expect(existsSync(out)).toBe(false);
  const piped = await runCli(['diff', '-', DEMO, '--save']);
  expect(piped).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('--save needs') });
});

test('check --json prints JSON even when no input can be read', async () => {
  const { code, stdout } = await runCli(['check', join(scratchDir(), 'absent'), '--json']);
  expect([code, JSON.parse(stdout)]).toEqual([2, { turns: [] }]);
});

test.each([
  ['anomalous-prefix', false],
  ['anomalous-prefix:execute_command', false],
  ['anomalous-prefix::command', false],
  ['anomalous-prefix:execute_command:command', false],
  ['anomalous-prefix:execute_command:other', true],
  ['anomalous-prefix:other', true],
])('--dismiss %s leaves the finding: %s', async (dismissal, stays) => {
  const { stdout } = await runCli(['check', DEMO, '--dismiss', dismissal]);
  expect(stdout.includes('anomalous-prefix')).toBe(stays);
});

test('prove and report say which turn or finding is not there', async () => {
  const { folder } = capture();
  const said = async (...args: string[]) => (await runCli(args)).stderr;
  expect(await said('prove', folder, '--turn', '3', ...NO_SERVER)).toContain('has no turn 3.');
  expect(await said('prove', folder, '--turn', '2', '--finding', 'zz', ...NO_SERVER)).toContain(
    `Turn 2 of ${folder} has no finding with the ID zz`,
  );
  expect(await said('prove', '-', ...NO_SERVER)).toContain('give a file, not a pipe');
  expect(await said('report', folder, '--finding', 'zz', '--out', join(folder, 'report.zip'))).toContain(
    `${folder} has no finding with the ID zz`,
  );
});
