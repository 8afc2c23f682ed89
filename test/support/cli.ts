import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buildBundle } from '../../scripts/bundles';
import { CLI } from '../../scripts/paths';
import { scratchDir } from './files';
import { type StartedProcess, startProcess } from './processes';

interface CliOptions {
  stdin?: string | Uint8Array;
  env?: Record<string, string | undefined>;
  cwd?: string;
}

export interface StartedProxy {
  url: string;
  port: number;
  dir: string;
  pid: number;
  stderr(): string;
  /** The traces so far, oldest first, ended or not. */
  turnFiles(): string[];
  /** Waits until `count` turns have ended, and gives the ended turns' files. */
  waitForTurns(count: number): Promise<string[]>;
  stop(): Promise<void>;
}

/** A built checkout to run in place of this one. The tests of test/released then record their pins from it. */
export const PIN_FROM = process.env.TOKENSCOPE_PIN_FROM;

let built: Promise<unknown> | undefined;

/** `npm test` has built dist/cli.js; under vitest alone it is built here, so that it is never stale. */
export async function buildCli(): Promise<void> {
  if (!process.env.TOKENSCOPE_BUILT && !PIN_FROM)
    await (built ??= Promise.all([buildBundle('cli'), buildBundle('webview')]));
}

export async function startCli(
  args: string[],
  { stdin, env, cwd }: CliOptions = {},
): Promise<StartedProcess> {
  await buildCli();
  const program = PIN_FROM ? resolve(PIN_FROM, 'dist', 'cli.js') : CLI;
  const cli = startProcess(process.execPath, [program, ...args], { env: { ...process.env, ...env }, cwd });
  cli.child.stdin.end(stdin);
  return cli;
}

export async function runCli(args: string[], options: CliOptions = {}) {
  const cli = await startCli(args, options);
  const code = await cli.closed;
  return { code, stdout: cli.stdout(), stderr: cli.stderr() };
}

function hasEnded(file: string): boolean {
  const wholeLines = readFileSync(file, 'utf8').split('\n').slice(0, -1);
  return wholeLines.some((line) => line.includes('"end"') && JSON.parse(line).type === 'end');
}

/** `tokenscope proxy` on a free port, recording into a scratch folder. */
export async function startProxy(options: {
  upstream: string;
  args?: string[];
  env?: CliOptions['env'];
}): Promise<StartedProxy> {
  const { upstream, args = [], env } = options;
  const dir = scratchDir();
  const proxy = await startCli(['proxy', '--upstream', upstream, '--port', '0', '--out', dir, ...args], {
    env,
  });
  const [, url = '', port] = await proxy.waitFor('it printed its address', () =>
    /(http:\/\/127\.0\.0\.1:(\d+)).*\n/.exec(proxy.stdout()),
  );
  const turnFiles = () =>
    readdirSync(dir)
      .filter((name) => name.endsWith('.tokens.jsonl'))
      .sort()
      .map((name) => join(dir, name));
  const waitForTurns = (count: number) =>
    proxy.waitFor(`${count} ended turns`, () => {
      const ended = turnFiles().filter(hasEnded);
      return ended.length >= count ? ended : null;
    });
  const { pid, stderr, stop } = proxy;
  return { url, port: Number(port), dir, pid, stderr, turnFiles, waitForTurns, stop };
}
