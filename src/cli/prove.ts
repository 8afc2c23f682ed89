import type { Command } from 'commander';
import type { ProveOptions } from '../app/api';
import { prove } from '../app/prove';
import { visible } from '../base/quote';
import { line } from '../view/document';
import { experimentDocument } from '../view/wording/experiment';
import { withAnalysisFlags } from './analysis-flags';
import { parseTurnNumber } from './flag-values';
import { inputAt } from './input';
import { withProgress } from './progress';
import { apiKeyOption, interruption, upstreamOption } from './server-flags';
import { printFix, printTemplate } from './print-fix';
import { paint, terminalText } from './terminal';

async function runProve(path: string, flags: ProveOptions & { json?: boolean }): Promise<void> {
  const { result, record, finding, file, copy } = await withProgress((watching) =>
    prove(inputAt(path), { ...flags, ...watching, signal: interruption() }),
  );
  if (result.cancelled) process.exitCode = 2;
  if (flags.json) {
    console.log(JSON.stringify(result));
    return;
  }
  if (file !== path) console.log(paint('bold', visible(file, 1000)));
  console.log(terminalText(line(finding.message), experimentDocument(record)));
  if (!result.cancelled) printFix(result, flags.saveFix);
  printTemplate(result, record);
  if (copy !== undefined)
    console.log(
      `The original is unchanged. The proof is saved in a copy of the turn: ${visible(copy, 1000)}`,
    );
}

export function registerProve(program: Command): void {
  withAnalysisFlags(program.command('prove'))
    .summary("find a fault's cause by experiment, and try fixes")
    .description(
      "settle the first finding's cause and try fixes, by asking the server again; this uses the server's cache",
    )
    .argument('<path>', 'a file or a capture folder')
    .addOption(upstreamOption())
    .addOption(apiKeyOption())
    .option('--turn <n>', 'the turn, from 1 (default: the first with such a finding)', parseTurnNumber)
    .option('--finding <id>', 'another finding, by its ID in "check --json"')
    .option('--save-fix <file>', 'write the fix that cured the fault, for "proxy --fix"')
    .option('--json', 'print JSON')
    .action(runProve);
}
