import { Option } from 'commander';
import { Failure } from '../base/failure';

export interface ServerFlags {
  upstream: string;
  apiKey?: string;
}

export function upstreamOption(): Option {
  return new Option(
    '--upstream <url>',
    'the address of llama-server, Ollama or another server',
  ).makeOptionMandatory();
}

export function apiKeyOption(): Option {
  return new Option('--api-key <key>', "the server's API key").env('LLAMA_API_KEY');
}

/** The signal of Ctrl+C, which from now on no longer ends the process by itself. */
export function interruption(): AbortSignal {
  const interrupt = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'])
    process.once(name, () => interrupt.abort(new Failure('not-possible', 'Cancelled.')));
  return interrupt.signal;
}
