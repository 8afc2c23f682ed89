/** forge (PyPI `forge-guardrails`), the guard that ours is measured against, in its documented proxy mode. */
import { onTestFinished } from 'vitest';
import { freePort } from '../../support/files';
import { answers, startProcess } from '../../support/processes';
import { providePython } from './forge-python';

export type Backend = 'llamaserver' | 'openai' | 'ollama';

let python: string | undefined;

/** It ends with the test. */
export async function startForgeWith(upstream: string, flags: string[]) {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const args = ['--backend-url', upstream, '--port', port, ...flags];
  const forge = startProcess((python ??= providePython()), ['-m', 'forge.proxy', ...args]);
  onTestFinished(forge.stop);
  await forge.waitFor('it was ready', () => answers(`${url}/forge/health`));
  return { url, pid: forge.pid };
}

export const startForge = (upstream: string, backend: Backend) =>
  startForgeWith(upstream, ['--backend', backend, '--model', 'scripted']);
