import type { Command } from 'commander';
import { checkNotInput } from '../app/files';
import { recoverSent } from '../app/recover';
import { DEFAULT_CANDIDATES, sendRequest, upstreamOf } from '../app/servers';
import { readRequestFile, Transcript } from '../app/transcripts';
import { parseCandidates } from './flag-values';
import { inputAt } from './input';
import { printTurns } from './print';
import { withProgress } from './progress';
import { apiKeyOption, interruption, upstreamOption, type ServerFlags } from './server-flags';
import { sentence } from './terminal';

interface SendFlags extends ServerFlags {
  out: string;
  candidates: number;
}

async function runSend(path: string, flags: SendFlags): Promise<void> {
  const [upstream, input] = [upstreamOf(flags), inputAt(path)];
  const body = await readRequestFile(input);
  checkNotInput(flags.out, input);
  const signal = interruption();
  const file = await sendRequest({
    upstream,
    body,
    out: { file: flags.out },
    candidates: flags.candidates,
    signal,
  });
  const recovery = await withProgress(({ onProgress }) =>
    recoverSent(file, upstream, { signal, onProgress }),
  );
  printTurns(Transcript.open(file));
  if (recovery !== null) console.log(`  ${sentence(recovery)}`);
}

export function registerSend(program: Command): void {
  program
    .command('send')
    .summary('run one request with no agent, and check the reply')
    .description('run one request with no agent, recover its withheld tokens and print its findings')
    .argument('<request>', 'a JSON file with the request, or - for stdin')
    .addOption(upstreamOption())
    .requiredOption('--out <file>', 'the trace to write')
    .addOption(apiKeyOption())
    .option('--candidates <n>', 'candidates to record for each token', parseCandidates, DEFAULT_CANDIDATES)
    .action(runSend);
}
