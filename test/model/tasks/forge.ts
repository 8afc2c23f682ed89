/** forge (PyPI `forge-guardrails`), the guard that ours is compared with. */
import { freePort, scratchDir } from '../../support/files';
import { answers, startProcess } from '../../support/processes';
import { given } from '../given-server';

/** On a busy CPU a first prompt can outlast its own limit. */
const PATIENT = ['--backend-timeout', '1800'];

export async function startForge(upstream: string, args: string[] = []) {
  const python = given('TOKENSCOPE_FORGE_PYTHON', 'a Python 3.12 that has forge-guardrails');
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const flags = ['--backend-url', upstream, '--host', '127.0.0.1', '--port', `${port}`, ...PATIENT, ...args];
  const forge = startProcess(python, ['-m', 'forge.proxy', ...flags], { env: { HOME: scratchDir() } });
  await forge.waitFor('it was ready', () => answers(`${url}/health`));
  return { url };
}
