import type { Command } from 'commander';
import { describeFields, startProxy } from '../app/proxy/start';
import { normaliseAddress, publicAddress } from '../app/servers';
import { errorMessage } from '../base/failure';
import { visible } from '../base/quote';
import { hooksText } from '../view/fixes';
import { collect, parseMinutes, wholeNumber } from './flag-values';
import { greet } from './proxy-greeting';
import { type RecordingFlags, recordingOptions, withRecordingFlags } from './recording-flags';
import { upstreamOption } from './server-flags';

interface ProxyFlags extends RecordingFlags {
  upstream: string;
  port: number;
  out: string;
  host: string;
  idleExit?: number;
  allowHost?: string[];
  allowOrigin?: string[];
}

async function runProxy(flags: ProxyFlags): Promise<void> {
  // The window that started the proxy may go, and take the other ends of these pipes with it.
  for (const stream of [process.stdout, process.stderr]) {
    stream.removeAllListeners('error').on('error', () => undefined);
  }
  const upstream = normaliseAddress(flags.upstream);
  const proxy = await startProxy({
    ...flags,
    ...recordingOptions(flags),
    idleExitMs: flags.idleExit === undefined ? undefined : flags.idleExit * 60_000,
    allowHosts: flags.allowHost,
    allowOrigins: flags.allowOrigin,
    onTurn: (file) => process.stdout.write(`${file}\n`),
    onRecovered: (file, message) => process.stderr.write(`${file}: ${message}\n`),
    onProblem: (message) => process.stderr.write(`${message}\n`),
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => void proxy.stop());
  // A fault in recording one turn must not cut off every agent.
  process.on('unhandledRejection', (error) => proxy.report(`Recording failed: ${errorMessage(error)}`));
  process.stdout.write(`Listening on ${proxy.url}\n`);
  process.stdout.write(`Forwarding to ${publicAddress(upstream)} and recording into ${flags.out}\n`);
  if (flags.guard) process.stdout.write('The guard is on: each call is held until it is checked\n');
  if (flags.set) process.stdout.write(`Setting ${describeFields(flags.set)} in each request\n`);
  for (const { hooks } of proxy.fixes)
    process.stdout.write(`Applying a fix: ${visible(hooksText(hooks), 200)}\n`);
  void greet(proxy.url, upstream, flags.out);
  await proxy.stopped;
}

export function registerProxy(program: Command): void {
  const command = program
    .command('proxy')
    .summary('record and guard any agent that you point at its port')
    .description('stand between an agent and its server, and record every turn')
    .addOption(upstreamOption())
    .requiredOption('--port <n>', 'the port for the agent; 0 picks a free one', wholeNumber(0, 65535))
    .requiredOption('--out <dir>', 'the folder for the turns')
    .option('--host <address>', 'the address to listen on', '127.0.0.1');
  withRecordingFlags(command)
    .option('--idle-exit <minutes>', 'end after this long with no traffic and no window', parseMinutes)
    .option('--allow-host <name>', 'accept this Host too (repeatable)', collect)
    .option('--allow-origin <origin>', 'accept this Origin too (repeatable)', collect)
    .action(runProxy);
}
