import { execFileSync } from 'node:child_process';
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { figure, median } from './figures';
import { diskOf, writeLongRun } from './long-run';
import { frames, writeCapture, writeTrace } from './traces';

const DAY = 100_000;
const RUNS = 5;
const SHAPES = {
  'one argument': (path, tokens) => writeTrace(path, tokens),
  'one turn of many calls': (path, tokens) => writeTrace(path, tokens, tokens / 100),
  'many turns': (path, tokens) => writeCapture(path, tokens / 100),
};

const peakReporter = join(scratchDir(), 'peak.cjs');
writeFileSync(peakReporter, `process.on('exit', () => console.error(process.resourceUsage().maxRSS));`);

/** The whole process, from its start to its exit. */
async function timeCli(args: string[], exitCode = 0) {
  const start = performance.now();
  const { code, stdout, stderr } = await runCli(args, {
    env: { NODE_OPTIONS: `--require ${peakReporter}` },
  });
  const seconds = (performance.now() - start) / 1000;
  expect(code, stderr).toBe(exitCode);
  return { stdout, seconds, megabytes: Number(stderr) / 1024 };
}

async function timeCheck(path: string) {
  const result = await timeCli(['check', path]);
  expect(result.stdout).not.toContain('grammar state is unknown');
  return result;
}

/** The loop alone, in a new process: this one's large heap would slow it, and flatter the ratio. */
function timeParse(file: string): number {
  const script = `const texts = fs.readFileSync(process.argv[1], 'utf8').split('\\n');
    const start = performance.now();
    for (const text of texts) JSON.parse(text);
    (performance.now() - start) / 1000`;
  return parseFloat(execFileSync(process.execPath, ['-p', script, file], { encoding: 'utf8', env: {} }));
}

test.each(Object.keys(SHAPES))('check on %s', async (shape) => {
  const folder = scratchDir();
  const day = SHAPES[shape](join(folder, 'day'), DAY);
  const calls = shape === 'one argument' ? 1 : DAY / 100;
  const texts = join(folder, 'frames');
  writeFileSync(texts, [...frames(DAY, calls)].join('\n'));
  await timeCheck(day);
  const [checks, parses] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    checks.push((await timeCheck(day)).seconds);
    parses.push(timeParse(texts));
  }
  const [check, parse] = [median(checks), median(parses)];
  const ratio = check / parse;
  figure(
    `check, ${shape}`,
    `${check.toFixed(2)} s, ${ratio.toFixed(1)}× JSON.parse (${parse.toFixed(2)} s)`,
    '4×',
    ratio <= 4,
  );

  const { seconds, megabytes } = await timeCheck(SHAPES[shape](join(folder, 'tenfold'), 10 * DAY));
  figure(
    `ten times the tokens, ${shape}`,
    `${(seconds / check).toFixed(1)}× the time`,
    '12×',
    seconds <= 12 * check,
  );
  figure(`memory at 1M tokens, ${shape}`, `${megabytes.toFixed(0)} MB`, '500 MB', megabytes < 500);
  rmSync(folder, { recursive: true });
});

test('check on a long run', async () => {
  const runs = [];
  for (const turns of [100, 300]) {
    const folder = writeLongRun(scratchDir(), { turns });
    // The recorded reply has findings.
    const { stdout, seconds } = await timeCli(['check', folder], 1);
    expect(stdout).toContain(`${turns} turns in 1 conversation`);
    runs.push({ seconds, bytes: diskOf(folder).bytes });
    rmSync(folder, { recursive: true });
  }
  const [third, whole] = runs;
  const [time, input] = [whole.seconds / third.seconds, whole.bytes / third.bytes];
  figure(
    'check on 300 turns that grow to 500 KB',
    `${whole.seconds.toFixed(1)} s for ${(whole.bytes / 1e6).toFixed(0)} MB, ${time.toFixed(1)}× the time of 100 turns`,
    `${input.toFixed(1)}×, as the input grows`,
    time <= input,
  );
});

test('view of a long run', async () => {
  const [folder, page] = [writeLongRun(scratchDir(), { clock: true }), join(scratchDir(), 'run.html')];
  const { seconds, megabytes } = await timeCli(['view', folder, '--out', page]);
  const size = statSync(page).size / 1e6;
  figure(
    'view of 300 turns with a clock in the system prompt',
    `a page of ${size.toFixed(1)} MB, in ${megabytes.toFixed(0)} MB of memory and ${seconds.toFixed(1)} s`,
    '15 MB and 400 MB',
    size <= 15 && megabytes <= 400,
  );
  rmSync(folder, { recursive: true });
});
