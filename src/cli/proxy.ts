import type { Command } from 'commander';
import { describeFields, startProxy } from '../app/proxy/start';
import { DEFAULT_CANDIDATES, normaliseAddress, publicAddress } from '../app/servers';
import { errorMessage } from '../base/failure';
import type { JsonObject } from '../base/json';
import { visible } from '../base/quote';
import { hooksText } from '../view/fixes';
import { collect, collectField, parseCandidates, parseMinutes, parseSize, wholeNumber } from './flag-values';
import { otlpTargetOf, withOtlpFlags, type OtlpFlags } from './otlp-flags';
import { greet } from './proxy-greeting';
import { upstreamOption } from './server-flags';

interface ProxyFlags extends OtlpFlags {
  upstream: string;
  port: number;
  out: string;
  host: string;
  candidates: number;
  complete?: boolean;
  translate?: boolean;
  guard?: boolean;
  set?: JsonObject;
  fix?: string[];
  compress: boolean;
  budget?: number;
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
    fixes: flags.fix,
    budgetBytes: flags.budget,
    idleExitMs: flags.idleExit === undefined ? undefined : flags.idleExit * 60_000,
    allowHosts: flags.allowHost,
    allowOrigins: flags.allowOrigin,
    otlp: otlpTargetOf(flags),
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
  withOtlpFlags(program.command('proxy'))
    .description('stand between an agent and llama-server, and record every turn')
    .addOption(upstreamOption())
    .requiredOption('--port <n>', 'the port for the agent; 0 picks a free one', wholeNumber(0, 65535))
    .requiredOption('--out <dir>', 'the folder for the turns')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--candidates <n>', 'candidates to record for each token', parseCandidates, DEFAULT_CANDIDATES)
    .option(
      '--complete',
      "recover withheld tokens while the agent is idle; this uses the server's prompt cache, so the agent's next request may be slower",
    )
    .option('--guard', 'hold each call until it is checked, and mend a bad reply before the agent sees it')
    .option(
      '--translate',
      'ask the chat route for /v1/messages and /v1/responses, so that their tokens show live',
    )
    .option(
      '--set <key=json>',
      'set this field in each request, such as dry_multiplier=0 (repeatable)',
      collectField,
    )
    .option('--fix <file>', 'apply this fix to each request (repeatable)', collect)
    .option('--no-compress', 'do not compress turns five minutes after their end')
    .option(
      '--budget <size>',
      'remove the oldest turns that are not kept past this size, such as 2GB',
      parseSize,
    )
    .option('--idle-exit <minutes>', 'end after this long with no traffic and no window', parseMinutes)
    .option('--allow-host <name>', 'accept this Host too (repeatable)', collect)
    .option('--allow-origin <origin>', 'accept this Origin too (repeatable)', collect)
    .action(runProxy);
}
