/** Starts `tokenscope proxy` as a process of its own, which outlives this window. */
import { spawn, type ChildProcess } from 'node:child_process';
import { mkdir, open, readFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { proxyStatus, type ProxyStatus } from '../../app/proxy/remote';
import { Failure } from '../../base/failure';
import { once } from 'node:events';

export interface ProxyLaunch {
  cli: string;
  log: string;
  upstream: string;
  port: number;
  out: string;
  flags: string[];
}

const IDLE_EXIT_MINUTES = 60;
const START_LIMIT_MS = 30_000;
const RELEASE_LIMIT_MS = 5000;
const POLL_MS = 50;

/** Any other reason not to listen is left for the proxy to report. */
export function isPortTaken(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer();
    server.once('error', (error: NodeJS.ErrnoException) => resolve(error.code === 'EADDRINUSE'));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(false)));
  });
}

export async function waitForRelease(port: number): Promise<void> {
  const deadline = Date.now() + RELEASE_LIMIT_MS;
  while (Date.now() < deadline && (await isPortTaken(port))) await sleep(POLL_MS);
}

async function spawnDetached(launch: ProxyLaunch): Promise<ChildProcess> {
  const { cli, log, upstream, port, out } = launch;
  await mkdir(dirname(log), { recursive: true, mode: 0o700 });
  const output = await open(log, 'w', 0o600);
  const flags = { upstream, port, out, 'idle-exit': IDLE_EXIT_MINUTES };
  const args = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]);
  try {
    const child = spawn(process.execPath, [cli, 'proxy', ...args, ...launch.flags], {
      cwd: dirname(log),
      detached: true,
      windowsHide: true,
      stdio: ['ignore', output.fd, output.fd],
      // A debugger's NODE_OPTIONS would tie the proxy to this window.
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: undefined },
    });
    child.unref();
    await once(child, 'spawn');
    return child;
  } finally {
    await output.close();
  }
}

/** Resolves once the proxy answers. Otherwise throws with the proxy's own last words. */
export async function launchProxy(launch: ProxyLaunch): Promise<ProxyStatus> {
  const child = await spawnDetached(launch);
  const deadline = Date.now() + START_LIMIT_MS;
  while (child.exitCode === null && child.signalCode === null) {
    const status = await proxyStatus(launch.port);
    if (status !== null && status.pid === child.pid) return status;
    if (Date.now() > deadline) {
      child.kill();
      throw new Failure(
        'internal',
        `The proxy did not answer within ${START_LIMIT_MS / 1000} s of starting.`,
      );
    }
    await sleep(POLL_MS);
  }
  const lastLine = (await readFile(launch.log, 'utf8')).trim().split('\n').at(-1) ?? '';
  throw new Failure('internal', `The proxy could not start. ${lastLine}`);
}
