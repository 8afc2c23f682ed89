import type { Command } from 'commander';
import { existsSync, statSync } from 'node:fs';
import { setKept } from '../storage/captures/kept';
import { storedTurns } from '../storage/captures/listing';
import { currentPath, isRecordedTurn } from '../storage/captures/names';
import { plural } from '../base/quote';
import { errorMessage, Failure } from '../base/failure';
import { complain } from './print';

async function turnsAt(path: string): Promise<string[]> {
  const current = currentPath(path);
  if (!existsSync(current)) throw new Failure('bad-input', `${path} does not exist.`);
  const files = statSync(current).isDirectory()
    ? (await storedTurns(current)).map(({ file }) => file)
    : [current].filter(isRecordedTurn);
  if (files.length === 0)
    throw new Failure('bad-input', `${path} has no turn that the proxy recorded, so no budget touches it.`);
  return files;
}

async function keep(paths: string[], { undo = false }: { undo?: boolean }): Promise<void> {
  const files = new Set((await Promise.all(paths.map(turnsAt))).flat());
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
