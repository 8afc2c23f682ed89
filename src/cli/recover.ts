import type { Command } from 'commander';
import { recoverTurn } from '../experiments/tasks';
import { ServerError } from '../backends/client';
import { errorMessage } from '../base/failure';
import { filesOf } from './input';
import { sentence } from './print';
import { Progress } from './progress';
import { apiKeyOption, serverOf, upstreamOption, type ServerFlags } from './server-flags';

async function runRecover(path: string, flags: ServerFlags): Promise<void> {
  const progress = new Progress();
  const work = { ...serverOf(flags), onProgress: progress.show };
  for (const file of filesOf(path)) {
    try {
      const { summary } = await recoverTurn(file, work).finally(progress.clear);
      console.log(sentence(`${file}: ${summary}`));
    } catch (error) {
      if (work.signal.aborted || (error instanceof ServerError && error.kind !== 'refused')) throw error;
      console.error(`tokenscope: ${sentence(`${file}: ${errorMessage(error)}`)}`);
      process.exitCode = 2;
    }
  }
}

export function registerRecover(program: Command): void {
  program
    .command('recover')
    .description("ask the server for the tokens that its stream withheld; this uses the server's cache")
    .argument('<path>', 'a trace or a capture folder')
    .addOption(upstreamOption())
    .addOption(apiKeyOption())
    .action(runRecover);
}
