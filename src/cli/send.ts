import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { DEFAULT_CANDIDATES } from '../proxy/recording/recorder';
import { sendRequest } from '../proxy/send';
import type { Control } from '../app/experiments/experiment';
import { recoverRecorded } from '../app/experiments/run';
import type { Upstream } from '../backends/client';
import { errorMessage, Failure } from '../base/failure';
import { capabilitiesOf } from '../trace/capabilities';
import { Transcript } from '../storage/reading/transcript';
import { printTurns } from './print';
import { sentence } from './terminal';
import { Progress } from './progress';
import { parseCandidates } from './flag-values';
import { checkNotInput } from './same-file';
import { apiKeyOption, serverOf, upstreamOption, type ServerFlags } from './server-flags';

interface SendFlags extends ServerFlags {
  out: string;
  candidates: number;
}

async function readRequest(path: string, out: string): Promise<string> {
  if (path === '-') return text(process.stdin);
  let body: string;
  try {
    body = readFileSync(path, 'utf8');
  } catch (error) {
    throw new Failure('disk', `Cannot read the request ${path}: ${errorMessage(error)}`, { cause: error });
  }
  checkNotInput(out, path);
  return body;
}

async function recoverWhatCan(file: string, upstream: Upstream, control: Control): Promise<string | null> {
  const { cannotAsk, server } = Transcript.open(file).turn(0);
  if (control.signal.aborted || cannotAsk !== null || capabilitiesOf(server).has('continues-text'))
    return null;
  try {
    return await recoverRecorded({ file, upstream }, control);
  } catch (error) {
    return `Withheld tokens were not recovered. ${errorMessage(error)}`;
  }
}

async function runSend(path: string, flags: SendFlags): Promise<void> {
  const { upstream, signal } = serverOf(flags);
  const body = await readRequest(path, flags.out);
  const file = await sendRequest({
    upstream,
    body,
    out: { file: flags.out },
    candidates: flags.candidates,
    signal,
  });
  const progress = new Progress();
  const control = { signal, onProgress: progress.show };
  // The turn is worth having without its withheld tokens, so a failure here is only a remark.
  const recovery = await recoverWhatCan(file, upstream, control).finally(progress.clear);
  printTurns(Transcript.open(file));
  if (recovery !== null) console.log(`  ${sentence(recovery)}`);
}

export function registerSend(program: Command): void {
  program
    .command('send')
    .description('run one request with no agent, recover its withheld tokens and print its findings')
    .argument('<request>', 'a JSON file with the request, or - for stdin')
    .addOption(upstreamOption())
    .requiredOption('--out <file>', 'the trace to write')
    .addOption(apiKeyOption())
    .option('--candidates <n>', 'candidates to record for each token', parseCandidates, DEFAULT_CANDIDATES)
    .action(runSend);
}
