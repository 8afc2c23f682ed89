import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { isFault } from '../turn/summary';
import type { Finding } from '../turn/types';
import { errorMessage } from '../base/failure';
import { analysisOf, withAnalysisFlags, type AnalysisFlags } from './analysis-flags';
import { follow } from './follow';
import { HeldOutput } from './held-output';
import { openInput } from './input';
import { turnName, turnText, complain } from './print';
import { Progress } from './progress';
import { turnJson } from './turn-json';

interface CheckOptions extends AnalysisFlags {
  json?: boolean;
  tokens?: boolean;
  follow?: boolean;
}

async function check(paths: string[], flags: CheckOptions): Promise<void> {
  // V8 would let the heap grow to four times what is in use before it collects.
  setFlagsFromString('--heap-growing-percent=100');
  const { json = false, tokens = false } = flags;
  if (flags.follow) return follow(paths, { json, tokens }, analysisOf(flags));
  let exitCode = 0;
  let written = 0;
  const progress = new Progress();
  const output = new HeldOutput();
  // An input that cannot be read costs only itself.
  const unreadable = (error: unknown): null => {
    progress.clear();
    complain(errorMessage(error));
    exitCode = 2;
    return null;
  };
  for (const path of paths) {
    const transcript = await openInput(path, analysisOf(flags)).catch(unreadable);
    for (let index = 0; transcript && index < transcript.turnCount; index++) {
      try {
        // On a terminal, the turns themselves show that it is getting on.
        if (!process.stdout.isTTY) progress.turn(index, transcript.turnCount);
        const turn = transcript.turn(index);
        if (turn.findings.some(isFault)) exitCode ||= 1;
        const findings = (): readonly Finding[] => transcript.summary(index)?.findings ?? [];
        const mayRecur = transcript.turnCount > 1 && turn.findings.some(({ stray }) => stray !== undefined);
        if (json) await output.add([written++ === 0 ? '{"turns":[' : ',\n'], findings, false);
        const parts = json
          ? turnJson(transcript.idOf(index), transcript.fileOf(index), turn, tokens)
          : turnText(turnName(transcript, index), turn, tokens);
        await output.add(parts, findings, mayRecur);
      } catch (error) {
        unreadable(error);
      }
    }
    progress.clear();
    await output.release();
  }
  if (json) process.stdout.write(written > 0 ? ']}\n' : '{"turns":[]}\n');
  process.exitCode = exitCode;
}

export function registerCheck(program: Command): void {
  withAnalysisFlags(program.command('check'))
    .description(
      'report findings; exits 0 with no error or warning, 1 with any, 2 if an input cannot be read',
    )
    .argument('<path...>', 'files, capture folders, or - for standard input')
    .option('--json', 'print JSON')
    .option('--tokens', 'list every token too')
    .option('--follow', 'keep reading, and print each turn as it ends; with --json, one line each')
    .action(check);
}
