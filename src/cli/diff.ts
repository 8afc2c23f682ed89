import type { Command } from 'commander';
import type { AnalysedTurn } from '../turn/types';
import { compareSides, saveComparison, sideOf, type Side } from '../app/compare';
import { rerunTurn } from '../experiments/rerun';
import { analysisOf, withAnalysisFlags, type AnalysisFlags } from './analysis-flags';
import { findNotableTurn, isPipe, openInput } from './input';
import { comparisonText } from './print-comparison';
import { Progress } from './progress';
import { checkNotInput } from './same-file';
import { apiKeyOption, serverOf, type ServerFlags } from './server-flags';
import { parseTurnNumber } from './flag-values';
import { Failure } from '../base/failure';

interface DiffFlags extends AnalysisFlags, Partial<ServerFlags> {
  turnA?: number;
  turnB?: number;
  out?: string;
  save?: boolean;
  json?: boolean;
  exitCode?: boolean;
}

async function readSide(path: string, chosen: number | undefined, flags: DiffFlags): Promise<Side> {
  const transcript = await openInput(path, analysisOf(flags));
  return sideOf(transcript, chosen ?? findNotableTurn(transcript), path);
}

async function runElsewhere(
  turn: AnalysedTurn,
  input: string,
  { upstream, apiKey, out }: DiffFlags,
): Promise<string> {
  if (upstream === undefined || out === undefined)
    throw new Failure(
      'bad-input',
      'Give a second transcript, or --upstream and --out to run the request there.',
    );
  checkNotInput(out, input);
  const progress = new Progress();
  return rerunTurn(
    turn,
    { file: out },
    { ...serverOf({ upstream, apiKey }), onProgress: progress.show },
  ).finally(progress.clear);
}

async function runDiff(first: string, second: string | undefined, flags: DiffFlags): Promise<void> {
  if (second !== undefined && flags.upstream !== undefined)
    throw new Failure('bad-input', 'Give a second transcript or --upstream, and not both.');
  if (second !== undefined && flags.out !== undefined)
    throw new Failure(
      'bad-input',
      '--out is for the trace of a run on --upstream. The comparison goes to standard output.',
    );
  if (flags.save && isPipe(first)) throw new Failure('bad-input', '--save needs A to be a trace on disk.');
  const a = await readSide(first, flags.turnA, flags);
  const b = await readSide(second ?? (await runElsewhere(a.turn, first, flags)), flags.turnB, flags);
  const comparison = compareSides(a, b);
  console.log(flags.json ? JSON.stringify(comparison) : comparisonText(comparison));
  if (flags.save) saveComparison(a, comparison);
  if (flags.exitCode && comparison.differs) process.exitCode = 1;
}

export function registerDiff(program: Command): void {
  withAnalysisFlags(program.command('diff'))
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
