/** `npm run test:agents`: installs what is missing, then runs the tests in a network namespace that has only loopback. */
import { spawnSync } from 'node:child_process';
import { ROOT } from '../../scripts/paths';
import { installHint, provideProgram } from '../../scripts/programs/install';
import { findOnPath } from '../../scripts/programs/locate';
import type { AgentId } from '../../src/app/agent-recipes';
import { install, PROGRAMS } from './programs';

if (process.platform !== 'linux' || ['unshare', 'ip', 'git'].some((name) => !findOnPath([name])[0])) {
  throw new Error(
    'The agents are run only in isolation, which needs Linux with unshare, ip and git on PATH.',
  );
}
if (!provideProgram('llama-9222')) throw new Error(installHint('llama-9222'));
for (const id of Object.keys(PROGRAMS)) install(id as AgentId);

const namespace = process.getuid?.() === 0 ? ['--net'] : ['--net', '--map-root-user'];
const vitest = ['node_modules/.bin/vitest', 'run', '--config', 'test/agents/vitest.config.mts'];
const { status } = spawnSync(
  'unshare',
  [...namespace, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...vitest, ...process.argv.slice(2)],
  { cwd: ROOT, stdio: 'inherit' },
);
process.exitCode = status ?? 1;
