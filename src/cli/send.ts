import type { Command } from 'commander';
import { DEFAULT_CANDIDATES } from '../exchange/request';
import { sendRequest } from '../exchange/send';
import type { Control } from '../app/experiments/experiment';
import { recoverRecorded } from '../app/experiments/run';
import type { Upstream } from '../backends/client';
import { errorMessage } from '../base/failure';
import { capabilitiesOf } from '../trace/capabilities';
import { Transcript } from '../storage/reading/transcript';
import { printTurns } from './print';
import { sentence } from './terminal';
import { Progress } from './progress';
import { parseCandidates } from './flag-values';
import { readRequestFile } from './request-file';
import { checkNotInput } from './same-file';
import { apiKeyOption, serverOf, upstreamOption, type ServerFlags } from './server-flags';

interface SendFlags extends ServerFlags {
  out: string;
  candidates: number;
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
  const body = await readRequestFile(path);
  if (path !== '-') checkNotInput(flags.out, path);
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
