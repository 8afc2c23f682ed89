import type { Command } from 'commander';
import { compactCapture, extractTurn } from '../app/compact';
import { complain } from './print';
import { Progress } from './progress';

/** Ctrl-C needs no handling, as a compaction may be ended at any moment. */
async function compact(dir: string): Promise<void> {
  const { show, clear } = new Progress();
  const control = { signal: new AbortController().signal, onProgress: show };
  const { summary, problems } = await compactCapture({ dir }, control).finally(clear);
  process.stdout.write(`${summary}\n`);
  for (const problem of problems) complain(problem);
  if (problems.length > 0) process.exitCode = 2;
}

export function registerCompact(program: Command): void {
  program
    .command('compact')
    .description('store the history that finished turns repeat only once')
    .argument('<dir>', 'a capture folder, or a folder of captures')
    .action(compact);
  program
    .command('extract')
    .description('save a compacted turn as one file that stands alone, with nothing redacted')
    .argument('<turn>', "a turn's file in a capture")
    .requiredOption('--out <file>', 'where to save it, such as turn.tokens.jsonl')
    .action((turn: string, { out }: { out: string }) => extractTurn(turn, out));
}
