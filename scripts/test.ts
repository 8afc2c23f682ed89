import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runMain } from './main';
import { ROOT } from './paths';
import { describeProgram, type Environment, isCi, PROGRAM_NAMES } from './programs/catalog';
import { installHint, provideProgram } from './programs/install';
import { runNode } from './run';
import { ALL_STEPS, runSteps } from './steps';
import { conclude, type Tally, tallyTests, type VitestReport } from './tally';

const OLDEST_EDITOR = { TOKENSCOPE_CODE_SERVER_VERSION: '4.99.4', TOKENSCOPE_CODE_SERVER: '' };
const SMOKE_SUITE = 'test/editor/first-run.test.ts';

function heading(title: string): void {
  console.log(`\n== ${title}`);
}

/** The settings that point the suites at each program found, and a hint for each one missing. */
function providePrograms(): { settings: Environment; hints: string[] } {
  const settings: Environment = {};
  const hints: string[] = [];
  for (const name of PROGRAM_NAMES) {
    const path = provideProgram(name);
    console.log(`${name}: ${path ?? 'missing'}`);
    if (path) settings[describeProgram(name).setting] = path;
    else hints.push(installHint(name));
  }
  return { settings, hints };
}

function runVitest(args: string[], settings: Environment): Tally {
  const folder = mkdtempSync(join(tmpdir(), 'tokenscope-report-'));
  const file = join(folder, 'report.json');
  try {
    const vitest = join(ROOT, 'node_modules', 'vitest', 'vitest.mjs');
    const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${file}`];
    const exitCode = runNode([vitest, 'run', ...reporters, ...args], { ...process.env, ...settings });
    return tallyTests(
      existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as VitestReport) : null,
      exitCode,
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** One short suite on VS Code 1.99. If that editor cannot be had, the suite skips itself and says why. */
function smokeTest(settings: Environment): Tally {
  heading(`code-server ${OLDEST_EDITOR.TOKENSCOPE_CODE_SERVER_VERSION}`);
  provideProgram('code-server', { ...process.env, ...OLDEST_EDITOR });
  return runVitest([SMOKE_SUITE], { ...settings, ...OLDEST_EDITOR });
}

runMain(async (args) => {
  const failedSteps = await runSteps(ALL_STEPS);

  heading('programs');
  const { settings, hints } = providePrograms();
  // After a failed build, no suite may pass on what an earlier one left behind.
  if (!failedSteps.includes('package')) settings.TOKENSCOPE_BUILT = '1';
  heading('tests');
  const tally = runVitest(args, settings);
  if (args.length === 0) {
    const smoke = smokeTest(settings);
    for (const outcome of ['passed', 'failed', 'skipped'] as const) tally[outcome] += smoke[outcome];
  }
  const { lines, exitCode } = conclude(tally, failedSteps, isCi());
  console.log(['', ...hints, ...lines].join('\n'));
  return exitCode;
});
