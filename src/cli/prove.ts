import type { Command } from 'commander';
import type { ProveOptions } from '../app/api';
import { prove } from '../app/prove';
import { percent, visible } from '../base/quote';
import type { ExperimentRecord } from '../trace/records';
import type { Finding } from '../turn/types';
import { withAnalysisFlags } from './analysis-flags';
import { parseTurnNumber } from './flag-values';
import { inputAt } from './input';
import { withProgress } from './progress';
import { apiKeyOption, interruption, upstreamOption } from './server-flags';
import { paint, sentence } from './terminal';

function resultOf({ faulty, odds, faults, trials }: ExperimentRecord['runs'][number]): string {
  if (trials !== undefined) return `${faults ?? 0} of ${trials} wrong`;
  const result = faulty === undefined ? 'cannot tell' : faulty ? 'has the fault' : 'no fault';
  return result + (odds === undefined ? '' : `, odds of the fault ${percent(odds)}`);
}

function printProof(finding: Finding, proof: ExperimentRecord): void {
  const lead = paint('dim', `…${visible(proof.lead.slice(-24).toWellFormed(), 24)}`);
  const runs = proof.runs.flatMap((run) => [
    `  ${run.label}: ${resultOf(run)}`,
    // A trial is a whole reply, whose call comes last.
    run.trials === undefined && proof.lead !== ''
      ? `    ${lead}${visible(run.text, 100)}`
      : `    ${paint('dim', '…')}${visible(run.text.slice(-100).toWellFormed(), 120)}`,
  ]);
  const verdict = `${paint('bold', `Cause: ${proof.cause ?? 'unknown'}.`)} ${sentence(proof.summary)}`;
  const remedies = (proof.remedies ?? []).flatMap(({ summary, set, flag }) => [
    `${paint('bold', 'Remedy:')} ${sentence(summary)}`,
    ...(set ? [`  In the request: ${JSON.stringify(set)}`] : []),
    ...(flag ? [`  For llama-server: ${flag}`] : []),
  ]);
  console.log([sentence(finding.message), ...runs, verdict, ...remedies].join('\n'));
}

async function runProve(path: string, flags: ProveOptions & { json?: boolean }): Promise<void> {
  const { result, record, finding, file, copy } = await withProgress((watching) =>
    prove(inputAt(path), { ...flags, ...watching, signal: interruption() }),
  );
  if (flags.json) {
    console.log(JSON.stringify(result));
    return;
  }
  if (file !== path) console.log(paint('bold', visible(file, 1000)));
  printProof(finding, record);
  if (copy !== undefined)
    console.log(
      `The original is unchanged. The proof is saved in a copy of the turn: ${visible(copy, 1000)}`,
    );
}

export function registerProve(program: Command): void {
  withAnalysisFlags(program.command('prove'))
    .description(
      "settle the first finding's cause and try remedies, by asking the server again; this uses the server's cache",
    )
    .argument('<path>', 'a file or a capture folder')
    .addOption(upstreamOption())
    .addOption(apiKeyOption())
    .option('--turn <n>', 'the turn, from 1 (default: the first with such a finding)', parseTurnNumber)
    .option('--finding <id>', 'another finding, by its ID in "check --json"')
    .option('--json', 'print JSON')
    .action(runProve);
}
