import type { Command } from 'commander';
import { pauseProxy, proxyStatus } from '../app/proxy/remote';
import { visible } from '../base/quote';
import { wholeNumber } from './flag-values';
import { Failure } from '../base/failure';

async function setPaused(port: number, paused: boolean): Promise<void> {
  const status = await proxyStatus(port);
  if (status === null) throw new Failure('server-down', `No Tokenscope proxy answers on port ${port}.`);
  await pauseProxy(port, paused);
  process.stdout.write(
    paused
      ? `Paused. New requests pass unrecorded until: tokenscope resume --port ${port}\n`
      : `Recording into ${visible(status.out, 1000)}\n`,
  );
}

export function registerPause(program: Command): void {
  for (const [verb, description] of [
    ['pause', 'make a running proxy forward without recording'],
    ['resume', 'make a paused proxy record again'],
  ] as const) {
    program
      .command(verb)
      .description(description)
      .requiredOption('--port <n>', "the proxy's port", wholeNumber(1, 65535))
      .action(({ port }: { port: number }) => setPaused(port, verb === 'pause'));
  }
}
