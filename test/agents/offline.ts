/** Runs vitest in a network namespace that has only loopback, with the agents that it needs installed. */
import { spawnSync } from 'node:child_process';
import { ROOT } from '../../scripts/paths';
import { findOnPath } from '../../scripts/programs/locate';
import type { AgentId } from '../../src/app/agent-recipes';
import { install } from './programs';

/** Gives vitest's exit code. */
export function runOffline(agents: AgentId[], config: string, args: string[]): number {
  if (process.platform !== 'linux' || ['unshare', 'ip', 'git'].some((name) => !findOnPath([name])[0])) {
    throw new Error(
      'The agents are run only in isolation, which needs Linux with unshare, ip and git on PATH.',
    );
  }
  for (const id of agents) install(id);
  const namespace = process.getuid?.() === 0 ? ['--net'] : ['--net', '--map-root-user'];
  const vitest = ['node_modules/.bin/vitest', 'run', '--config', config, ...args];
  const { status } = spawnSync(
    'unshare',
    [...namespace, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...vitest],
    { cwd: ROOT, stdio: 'inherit' },
  );
  return status ?? 1;
}
