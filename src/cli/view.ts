import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { surroundings } from '../app/report';
import { savePrivateFile } from '../storage/save-file';
import { renderPage } from '../view/page';
import { analysisOf, withAnalysisFlags, type AnalysisFlags } from './analysis-flags';
import { countEveryTurn, openInput } from './input';
import { checkNotInput } from './same-file';

async function view(path: string, flags: AnalysisFlags & { out: string }): Promise<void> {
  const { out } = flags;
  checkNotInput(out, path);
  const transcript = await openInput(path, analysisOf(flags));
  if (countEveryTurn(transcript) > 0) process.exitCode = 2;
  const { assets } = surroundings(__dirname);
  savePrivateFile(out, renderPage(transcript, assets, randomBytes(16).toString('hex')));
  console.log(`Wrote ${resolve(out)}\nIt holds the conversation, with nothing redacted.`);
}

export function registerView(program: Command): void {
  withAnalysisFlags(program.command('view'))
    .description('write the timeline as one self-contained page; exits 2 if a turn cannot be read')
    .argument('<path>', 'a file, a capture folder, or - for standard input')
    .requiredOption('--out <file>', 'the .html file to write')
    .action(view);
}
