import type { Command } from 'commander';
import { recordedTurnsAt, setKept } from '../app/captures';
import { plural } from '../base/quote';
import { errorMessage } from '../base/failure';
import { complain } from './print';

async function keep(paths: string[], { undo = false }: { undo?: boolean }): Promise<void> {
  const files = new Set((await Promise.all(paths.map(recordedTurnsAt))).flat());
  for (const file of files) {
    // A turn that the budget took first must not cost the later ones.
    await setKept(file, !undo).catch((error: unknown) => {
      complain(errorMessage(error));
      files.delete(file);
      process.exitCode = 2;
    });
  }
  process.stdout.write(`${undo ? 'No longer keeping' : 'Keeping'} ${plural(files.size, 'turn')}.\n`);
}

export function registerKeep(program: Command): void {
  program
    .command('keep')
    .description('protect recorded turns from the disk budget')
    .argument('<path...>', "a turn's file, or a capture folder for the turns that it has now")
    .option('--undo', 'let the budget remove them again')
    .action(keep);
}
