import type { Command } from 'commander';
import { compactCapture, extractTurn } from '../app/compact';
import { bytesOf, describeUnused, removeUnusedText, sizeText } from '../app/captures';
import { complain } from './print';
import { Progress } from './progress';

/** Ctrl-C needs no handling, as a compaction may be ended at any moment. */
async function compact(dir: string, flags: { removeUnused?: boolean }): Promise<void> {
  const { show, clear } = new Progress();
  const control = { signal: new AbortController().signal, onProgress: show };
  const { summary, unused, problems } = await compactCapture({ dir }, control).finally(clear);
  process.stdout.write(`${summary}\n`);
  if (flags.removeUnused) {
    const removed = await removeUnusedText(unused);
    process.stdout.write(
      removed > 0 ? `Removed ${sizeText(removed)} of unused text.\n` : 'No text is unused.\n',
    );
  } else if (unused.length > 0) {
    process.stdout.write(
      `${describeUnused(bytesOf(unused))}\nTo remove it for good, run this again with --remove-unused.\n`,
    );
  }
  for (const problem of problems) complain(problem);
  if (problems.length > 0) process.exitCode = 2;
}

export function registerCompact(program: Command): void {
  program
    .command('compact')
    .description('store the history that finished turns repeat only once')
    .argument('<dir>', 'a capture folder, or a folder of captures')
    .option(
      '--remove-unused',
      'also remove shared text that no turn here uses; a turn that was moved away may then never open again',
    )
    .action(compact);
  program
    .command('extract')
    .summary('save a compacted turn as one unredacted file')
    .description('save a compacted turn as one file that stands alone, with nothing redacted')
    .argument('<turn>', "a turn's file in a capture")
    .requiredOption('--out <file>', 'where to save it, such as turn.tokens.jsonl')
    .action((turn: string, { out }: { out: string }) => extractTurn(turn, out));
}
