import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { ReadingOptions } from '../app/api';
import { checkNotInput, savePrivateFile } from '../app/files';
import { surroundings } from '../app/report';
import { countEveryTurn, openInput } from '../app/transcripts';
import { renderPage } from '../view/page';
import { withAnalysisFlags } from './analysis-flags';
import { inputAt } from './input';
import { withProgress } from './progress';

async function view(path: string, flags: ReadingOptions & { out: string }): Promise<void> {
  const { out } = flags;
  const input = inputAt(path);
  checkNotInput(out, input);
  const transcript = await withProgress((watching) => openInput(input, { ...flags, ...watching }));
  if ((await withProgress((watching) => countEveryTurn(transcript, watching))) > 0) process.exitCode = 2;
  const { assets } = surroundings(__dirname);
  savePrivateFile(out, renderPage(transcript, assets, randomBytes(16).toString('hex')));
  console.log(`Wrote ${resolve(out)}\nIt holds the conversation, with nothing redacted.`);
}

export function registerView(program: Command): void {
  withAnalysisFlags(program.command('view'))
    .summary('write the timeline as one offline page')
    .description('write the timeline as one self-contained page; exits 2 if a turn cannot be read')
    .argument('<path>', 'a file, a capture folder, or - for standard input')
    .requiredOption('--out <file>', 'the .html file to write')
    .action(view);
}
