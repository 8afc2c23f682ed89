import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeCapture, writeTrace } from '../bench/traces';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';

const CLEAR = '\r\x1b[K';
const folder = scratchDir();
const file = writeTrace(join(folder, 'long.tokens.jsonl'), 3000);
const capture = writeCapture(join(folder, 'capture'), 4);

/** Each look at the clock takes a second, so any work is long. */
function slowRun(args: string[], isTTY = true) {
  const preload = join(scratchDir(), 'slow.cjs');
  writeFileSync(
    preload,
    `let now = Date.now(); Date.now = () => (now += 1000); Object.assign(process.stderr, { isTTY: ${isTTY}, columns: 400 });`,
  );
  return runCli(args, { env: { NODE_OPTIONS: `--require ${preload}` } });
}

test('reading one file shows a growing share, and leaves no line behind', async () => {
  const { code, stderr } = await slowRun(['check', file]);
  const shares = [...stderr.matchAll(/Reading \S+long\.tokens\.jsonl (\d+)%/g)].map(([, share]) => +share);
  expect(code).toBe(0);
  expect(shares[0]).toBeLessThan(100);
  expect(shares.at(-1)).toBe(100);
  expect(stderr.endsWith(CLEAR)).toBe(true);
});

test.each([
  ['check'],
  ['view', '--out', join(folder, 'page.html')],
  ['report', '--out', join(folder, 'report.zip')],
  ['diff', file],
])('%s counts the turns of a capture', async (verb, ...more) => {
  const { code, stderr } = await slowRun([verb, capture, ...more]);
  expect(code, stderr).toBe(0);
  expect(stderr).toContain('Checking turn 3 of 4 50%');
  expect(stderr.endsWith(CLEAR)).toBe(true);
});

test('a pipe gets no progress', async () => {
  expect(await slowRun(['check', file, capture], false)).toMatchObject({ code: 0, stderr: '' });
});
