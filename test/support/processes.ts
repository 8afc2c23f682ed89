import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from 'node:child_process';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cleanUpLater } from './cleanup';

export interface StartedProcess {
  child: ChildProcessWithoutNullStreams;
  pid: number;
  stdout(): string;
  stderr(): string;
  /** Resolves with the exit code once the output is complete. */
  closed: Promise<number | null>;
  /** Polls until `check` gives something truthy; fails with the output if the process ends first. */
  waitFor<T>(what: string, check: () => T | Promise<T>): Promise<NonNullable<T>>;
  /** Ends the process and its children. */
  stop(): Promise<void>;
}

const WINDOWS = process.platform === 'win32';
const PATIENCE_MS = 55_000;
const GRACE_MS = 3_000;
const running = new Set<number>();

/** Signals the process group that `pid` leads. */
function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    if (WINDOWS) spawnSync('taskkill', ['/pid', String(pid), '/t', '/f']);
    else process.kill(-pid, signal);
  } catch {
    // It has ended already.
  }
}

function killAllStarted(): void {
  for (const pid of running) signalGroup(pid, 'SIGKILL');
}

// A group of its own does not get the terminal's Ctrl+C.
process.once('exit', killAllStarted);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.once(signal, () => {
    killAllStarted();
    process.kill(process.pid, signal);
  });
}

/** Starts a process that ends with the test file at the latest. */
export function startProcess(
  command: string,
  args: string[],
  options: { env?: NodeJS.ProcessEnv; cwd?: string } = {},
): StartedProcess {
  const child = spawn(command, args, { ...options, detached: !WINDOWS });
  // A process may end without reading its input, and a failed start is reported below.
  child.stdin?.on('error', () => {});
  child.on('error', () => {});
  const { pid } = child;
  if (pid === undefined) throw new Error(`Could not start ${command}.`);
  running.add(pid);

  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text: string) => (output[name] += text));
  }
  const closed = new Promise<number | null>((resolve) => child.once('close', resolve));
  const exited = new Promise<void>((resolve) =>
    child.once('exit', () => {
      signalGroup(pid, 'SIGKILL');
      running.delete(pid);
      resolve();
    }),
  );

  const stop = cleanUpLater(async () => {
    if (!running.has(pid)) return;
    signalGroup(pid, 'SIGTERM');
    const force = setTimeout(() => signalGroup(pid, 'SIGKILL'), GRACE_MS);
    await exited;
    clearTimeout(force);
  });

  async function waitFor<T>(what: string, check: () => T | Promise<T>): Promise<NonNullable<T>> {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const ended = !running.has(pid!);
      await sleep(25);
      const value = await check();
      if (value) return value;
      if (ended || Date.now() > deadline) {
        const problem = ended ? `${basename(command)} ended before` : 'Gave up waiting for';
        throw new Error(`${problem} ${what}. Its output:\n${(output.stdout + output.stderr).slice(-4000)}`);
      }
    }
  }

  return { child, pid, stdout: () => output.stdout, stderr: () => output.stderr, closed, waitFor, stop };
}

/** Whether a server that a test started answers 200 there. */
export async function answers(url: string): Promise<boolean> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(5_000) });
    await response.arrayBuffer();
    return response.ok;
  } catch {
    return false;
  }
}
