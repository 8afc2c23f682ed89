import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder } from '../../../scripts/programs/catalog';
import { findOnPath } from '../../../scripts/programs/locate';

const VERSION = '0.10.0';

/** A Python that has forge. It is installed in the user's cache if need be. */
export function providePython(): string {
  if (process.env.TOKENSCOPE_FORGE_PYTHON) return process.env.TOKENSCOPE_FORGE_PYTHON;
  const prefix = cacheFolder(process.env, `forge-${VERSION}`);
  const python = join(prefix, 'bin', 'python');
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { stdio: 'inherit' });
  if (!existsSync(python)) {
    const [manager] = findOnPath(['micromamba', 'mamba', 'conda']);
    if (!manager)
      throw new Error('Install micromamba, or set TOKENSCOPE_FORGE_PYTHON to a Python that has forge.');
    run(
      manager,
      'create',
      '-y',
      '-q',
      '-p',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      'python=3.12',
      'pip',
    );
  }
  run(python, '-m', 'pip', 'install', '-q', `forge-guardrails==${VERSION}`);
  return python;
}
