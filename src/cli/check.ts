import { once } from 'node:events';
import type { Command } from 'commander';
import { isFault } from '../analysis/summary';
import { errorMessage } from '../trace/json';
import { analysisOf, withAnalysisFlags, type AnalysisFlags } from './analysis-flags';
import { openInput } from './input';
import { printTurn, sentence, turnName } from './print';
import { turnJson } from './turn-json';

interface CheckOptions extends AnalysisFlags {
  json?: boolean;
  tokens?: boolean;
}

const WRITE_LENGTH = 1 << 16;

async function write(parts: Iterable<string>): Promise<void> {
  let batch = '';
  for (const part of parts) {
    batch += part;
    if (batch.length < WRITE_LENGTH) continue;
    if (!process.stdout.write(batch)) await once(process.stdout, 'drain');
    batch = '';
  }
  process.stdout.write(batch);
}

async function check(paths: string[], flags: CheckOptions): Promise<void> {
  const { json = false, tokens = false } = flags;
  let exitCode = 0;
  let written = 0;
  // An input that cannot be read costs only itself.
  const unreadable = (error: unknown): null => {
    console.error(`tokenscope: ${sentence(errorMessage(error))}`);
    exitCode = 2;
    return null;
  };
  for (const path of paths) {
    const transcript = await openInput(path, analysisOf(flags)).catch(unreadable);
    for (let index = 0; transcript && index < transcript.turnCount; index++) {
      try {
        const turn = transcript.turn(index);
        if (turn.findings.some(isFault)) exitCode ||= 1;
        if (json) {
          await write([written++ === 0 ? '{"turns":[' : ',\n']);
          await write(turnJson(transcript.fileOf(index), turn, tokens));
        } else printTurn(turnName(transcript, index), turn, tokens);
      } catch (error) {
        unreadable(error);
      }
    }
  }
  if (written > 0) await write([']}\n']);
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
    .action(check);
}
