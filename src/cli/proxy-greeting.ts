/** What a person who starts the proxy needs to hear. A program that reads its output gets none of it. */
import { probeServer } from '../backends/registry';
import { errorMessage, isFailure } from '../base/failure';
import { visible } from '../base/quote';
import { sentence } from './print';

export async function greet(proxyUrl: string, upstream: string, out: string): Promise<void> {
  if (!process.stderr.isTTY) return;
  console.error(`Point your agent at ${proxyUrl}/v1`);
  console.error(`To see findings as they come, run "tokenscope check --follow" on ${visible(out, 1000)}`);
  const found = await probeServer({ url: upstream }).then(
    ({ summary }) => summary,
    (error: unknown) =>
      isFailure(error, 'server-unauthorized')
        ? 'The server asks for an API key, which your agent must send.'
        : `Warning: ${errorMessage(error)}`,
  );
  console.error(sentence(found));
}
