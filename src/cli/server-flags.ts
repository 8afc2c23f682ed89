import { Option } from 'commander';
import { normaliseAddress, type Upstream } from '../backends/client';
import { Failure } from '../base/failure';

export interface ServerFlags {
  upstream: string;
  apiKey?: string;
}

export function upstreamOption(): Option {
  return new Option('--upstream <url>', "llama-server's address").makeOptionMandatory();
}

export function apiKeyOption(): Option {
  return new Option('--api-key <key>', "the server's API key").env('LLAMA_API_KEY');
}

/** The signal is that of Ctrl+C. */
export function serverOf({ upstream, apiKey }: ServerFlags): { upstream: Upstream; signal: AbortSignal } {
  const interrupt = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'])
    process.once(name, () => interrupt.abort(new Failure('not-possible', 'Cancelled.')));
  return { upstream: { url: normaliseAddress(upstream), apiKey }, signal: interrupt.signal };
}
