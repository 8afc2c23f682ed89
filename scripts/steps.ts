/** What `npm test` does before the tests. No step needs another, so they run side by side. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { ROOT } from './paths';
import { isCi } from './programs/catalog';

/** Node's arguments, by the step's name. */
export type Steps = Record<string, string[]>;

const TSC = 'node_modules/typescript/bin/tsc';

/** ESLint's cache misses a fault that a changed type causes in an unchanged file, so CI does without. */
function cacheFlags(name: string): string[] {
  return isCi() ? [] : ['--cache', '--cache-strategy=content', `--cache-location=out/cache/${name}`];
}

export const LINT_STEPS: Steps = {
  eslint: ['node_modules/eslint/bin/eslint.js', ...cacheFlags('eslint'), '.'],
  prettier: ['node_modules/prettier/bin/prettier.cjs', ...cacheFlags('prettier'), '--check', '.'],
  'import circles': ['--import', 'tsx', 'scripts/circles.ts'],
};

export const ALL_STEPS: Steps = {
  ...LINT_STEPS,
  types: [TSC, '-p', '.'],
  'webview types': [TSC, '-p', 'webview'],
  package: ['--import', 'tsx', 'scripts/package.ts'],
};

/** The output is held until the step ends, so that two steps' lines do not mix. */
async function runStep(name: string, args: string[]): Promise<boolean> {
  const child = spawn(process.execPath, args, { cwd: ROOT, stdio: ['ignore', 'pipe', 'pipe'] });
  const output: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk: Buffer) => output.push(chunk));
  await once(child, 'close');
  process.stdout.write(`\n== ${name}\n${Buffer.concat(output).toString()}`);
  return child.exitCode === 0;
}

/** Runs one step on each core, in the order given, and names those that failed. */
export async function runSteps(steps: Steps): Promise<string[]> {
  const waiting = Object.entries(steps).values();
  const failed: string[] = [];
  async function work(): Promise<void> {
    for (const [name, args] of waiting) if (!(await runStep(name, args))) failed.push(name);
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  return failed;
}
