import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import { renderPage } from '../view/page';
import { analysisOf, withAnalysisFlags, type AnalysisFlags } from './analysis-flags';
import { openInput } from './input';

async function view(path: string, flags: AnalysisFlags & { out: string }): Promise<void> {
  const { out } = flags;
  if (resolve(path) === resolve(out)) throw new Error('--out names the input, which would be lost.');
  const transcript = await openInput(path, analysisOf(flags));
  // A finding says how often it recurs, so every turn is counted before the first is written.
  while (transcript.turnCount > 1 && transcript.summariseNext());
  const asset = (name: string): string => readFileSync(join(__dirname, name), 'utf8');
  const assets = { script: asset('webview.js'), style: asset('webview.css') };
  writeFileSync(out, renderPage(transcript, assets, randomBytes(16).toString('hex')));
  console.log(`Wrote ${resolve(out)}\nIt holds the conversation, with nothing redacted.`);
}

export function registerView(program: Command): void {
  withAnalysisFlags(program.command('view'))
    .description('write the timeline as one self-contained page')
    .argument('<path>', 'a file, a capture folder, or - for standard input')
    .requiredOption('--out <file>', 'the .html file to write')
    .action(view);
}
