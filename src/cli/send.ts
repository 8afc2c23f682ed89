import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { Option, type Command } from 'commander';
import { DEFAULT_CANDIDATES } from '../capture/recorder';
import { sendRequest } from '../capture/send';
import { normaliseAddress } from '../server/client';
import { errorMessage } from '../trace/json';
import { Transcript } from '../transcript/transcript';
import { printTurns } from './print';
import { parseCandidates } from './proxy';

interface SendFlags {
  upstream: string;
  out: string;
  apiKey?: string;
  candidates: number;
}

async function readRequest(path: string, out: string): Promise<string> {
  if (path === '-') return text(process.stdin);
  let body: string;
  try {
    body = readFileSync(path, 'utf8');
  } catch (error) {
    throw new Error(`Cannot read the request ${path}: ${errorMessage(error)}`, { cause: error });
  }
  if (existsSync(out) && realpathSync(out) === realpathSync(path)) {
    throw new Error('--out names the request itself. Give the trace a file of its own.');
  }
  return body;
}

async function runSend(path: string, flags: SendFlags): Promise<void> {
  const upstream = { url: normaliseAddress(flags.upstream), apiKey: flags.apiKey };
  const body = await readRequest(path, flags.out);
  const interrupt = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort());
  const file = await sendRequest({
    upstream,
    body,
    out: { file: flags.out },
    candidates: flags.candidates,
    signal: interrupt.signal,
  });
  printTurns(Transcript.open(file));
}

export function registerSend(program: Command): void {
  program
    .command('send')
    .description('run one chat request with no agent, record it and print its findings')
    .argument('<request>', 'a JSON file with a chat completion request, or - for stdin')
    .requiredOption('--upstream <url>', "llama-server's address")
    .requiredOption('--out <file>', 'the trace to write')
    .addOption(new Option('--api-key <key>', "the server's API key").env('LLAMA_API_KEY'))
    .option('--candidates <n>', 'candidates to record for each token', parseCandidates, DEFAULT_CANDIDATES)
    .action(runSend);
}
