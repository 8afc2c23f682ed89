import type { Command } from 'commander';
import type { CompareOptions } from '../app/api';
import { compareSides, readSide, rerunInto, saveComparison, type ComparedTurn } from '../app/compare';
import { checkNotInput } from '../app/files';
import { isOnDisk } from '../app/transcripts';
import { Failure } from '../base/failure';
import { comparisonDocument } from '../compare/wording';
import { withAnalysisFlags } from './analysis-flags';
import { parseTurnNumber } from './flag-values';
import { inputAt } from './input';
import { withProgress } from './progress';
import { apiKeyOption, interruption, type ServerFlags } from './server-flags';
import { terminalText } from './terminal';

interface DiffFlags extends CompareOptions, Partial<ServerFlags> {
  out?: string;
  save?: boolean;
  json?: boolean;
  exitCode?: boolean;
}

function sideAt(path: string, number: number | undefined, flags: DiffFlags): Promise<ComparedTurn> {
  return withProgress((watching) => readSide(inputAt(path), number, { ...flags, ...watching }));
}

async function runElsewhere(
  a: ComparedTurn,
  path: string,
  { upstream, apiKey, out }: DiffFlags,
): Promise<string> {
  if (upstream === undefined || out === undefined)
    throw new Failure(
      'bad-input',
      'Give a second transcript, or --upstream and --out to run the request there.',
    );
  checkNotInput(out, inputAt(path));
  return withProgress((watching) =>
    rerunInto(out, a, { upstream, apiKey, ...watching, signal: interruption() }),
  );
}

async function runDiff(first: string, second: string | undefined, flags: DiffFlags): Promise<void> {
  if (second !== undefined && flags.upstream !== undefined)
    throw new Failure('bad-input', 'Give a second transcript or --upstream, and not both.');
  if (second !== undefined && flags.out !== undefined)
    throw new Failure(
      'bad-input',
      '--out is for the trace of a run on --upstream. The comparison goes to standard output.',
    );
  if (flags.save && !isOnDisk(inputAt(first)))
    throw new Failure('bad-input', '--save needs A to be a trace on disk.');
  const a = await sideAt(first, flags.turnA, flags);
  const b = await sideAt(second ?? (await runElsewhere(a, first, flags)), flags.turnB, flags);
  const comparison = compareSides(a, b);
  console.log(flags.json ? JSON.stringify(comparison) : terminalText(comparisonDocument(comparison)));
  if (flags.save) saveComparison(a, comparison);
  if (flags.exitCode && comparison.differs) process.exitCode = 1;
}

export function registerDiff(program: Command): void {
  withAnalysisFlags(program.command('diff'))
    .summary('show where two turns part')
    .description(
      'show where two turns part, and how their replies, findings, grammars, prompts and settings differ',
    )
    .argument('<a>', 'a file, a capture folder, or - for standard input')
    .argument('[b]', 'another one')
    .option(
      '--turn-a <n>',
      "A's turn, from 1 (default: the first with a fault, or else the last)",
      parseTurnNumber,
    )
    .option('--turn-b <n>', "B's turn", parseTurnNumber)
    .option('--upstream <url>', "in place of B, run A's request on this server")
    .option('--out <file>', 'the trace to write for that run')
    .addOption(apiKeyOption())
    .option('--save', "keep the result in A's trace, for its bug report")
    .option('--exit-code', 'exit 1 if the models wrote, or the clients got, something different')
    .option('--json', 'print JSON')
    .action(runDiff);
}
