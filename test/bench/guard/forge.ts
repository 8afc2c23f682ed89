/** forge (PyPI `forge-guardrails`), the guard that ours is measured against, in its documented proxy mode. */
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { cacheFolder } from '../../../scripts/programs/catalog';
import { findOnPath } from '../../../scripts/programs/locate';
import { freePort } from '../../support/files';
import { answers, startProcess } from '../../support/processes';

const VERSION = '0.10.0';

/** A Python that has forge. It is installed in the user's cache if need be. */
function providePython(): string {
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

export type Backend = 'llamaserver' | 'openai' | 'ollama';

let python: string | undefined;

/** It ends with the test. */
export async function startForge(upstream: string, backend: Backend) {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const args = ['--backend-url', upstream, '--backend', backend, '--model', 'scripted', '--port', port];
  const forge = startProcess((python ??= providePython()), ['-m', 'forge.proxy', ...args]);
  onTestFinished(forge.stop);
  await forge.waitFor('it was ready', () => answers(`${url}/forge/health`));
  return { url, pid: forge.pid };
}
