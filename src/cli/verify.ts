import type { Command } from 'commander';
import type { VerifyOptions } from '../app/api';
import { planVerify } from '../app/verify';
import { costText, verificationDocument } from '../view/wording/verify';
import { withAnalysisFlags } from './analysis-flags';
import { parseTurnNumber } from './flag-values';
import { inputAt } from './input';
import { withProgress } from './progress';
import { apiKeyOption, interruption, upstreamOption } from './server-flags';
import { terminalText } from './terminal';

async function runVerify(path: string, flags: VerifyOptions & { json?: boolean }): Promise<void> {
  const plan = await withProgress((watching) => planVerify(inputAt(path), { ...flags, ...watching }));
  const signal = interruption();
  console.error(`${costText(plan.cost)} Ctrl+C stops and shows the results so far.`);
  const result = await withProgress((watching) => plan.run({ ...watching, signal }));
  console.log(flags.json ? JSON.stringify(result) : terminalText(verificationDocument(result)));
  process.exitCode = result.holds === null ? 2 : result.holds ? 0 : 1;
}

export function registerVerify(program: Command): void {
  withAnalysisFlags(program.command('verify'))
    .summary('check that the turns that worked before still do')
    .description("run a capture's good turns on the server that is up now; exit 1 on a change")
    .argument('<path>', 'a file or a capture folder; - for stdin')
    .addOption(upstreamOption())
    .option('--model <name>', 'ask for this model, on a server with several')
    .addOption(apiKeyOption())
    .option('--turn <n>', 'only this turn, from 1', parseTurnNumber)
    .option('--json', 'print JSON')
    .action(runVerify);
}
