import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { scratchDir } from '../support/files';
import { startProcess } from '../support/processes';

const FIRST = Number(process.env.TOKENSCOPE_FUZZ_FROM ?? 0);
const CASES = Number(process.env.TOKENSCOPE_FUZZ_CASES ?? 1200);
/** No case comes near this. It only ends one that hangs. */
const HANG_MS = 60_000;

test('damaged input never crashes or hangs a reader, a dialect or the grammar', { timeout: 0 }, async () => {
  const outfile = join(scratchDir(), 'cases.cjs');
  const entryPoints = [join(ROOT, 'test', 'fuzz', 'cases.ts')];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', mainFields: ['module', 'main'] });
  const run = startProcess(process.execPath, [outfile, ROOT, String(FIRST), String(CASES)]);
  const watchdog = setTimeout(() => void run.stop(), HANG_MS);
  run.child.stdout.on('data', () => watchdog.refresh());
  const code = await run.closed;
  clearTimeout(watchdog);
  const lastSeed = Number(run.stdout().trim().split('\n').at(-1));
  expect({ code, lastSeed, problem: run.stderr().slice(0, 3000) }).toEqual({
    code: 0,
    lastSeed: FIRST + CASES - 1,
    problem: '',
  });
});
