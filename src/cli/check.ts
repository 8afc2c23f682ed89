import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import type { ReadingOptions } from '../app/api';
import { type LateFacts, lateFacts, turnJson } from '../app/check-json';
import { sendTurns } from '../app/telemetry';
import { openInput, showTurn } from '../app/transcripts';
import { errorMessage, isFailure } from '../base/failure';
import { withAnalysisFlags } from './analysis-flags';
import { follow } from './follow';
import { HeldOutput } from './held-output';
import { inputAt } from './input';
import { otlpTargetOf, withOtlpFlags, type OtlpFlags } from './otlp-flags';
import { turnName, turnText, complain } from './print';
import { RunEnding } from './print-story';
import { Progress } from './progress';

interface CheckFlags extends ReadingOptions, OtlpFlags {
  json?: boolean;
  tokens?: boolean;
  follow?: boolean;
}

async function check(paths: string[], flags: CheckFlags): Promise<void> {
  // V8 would let the heap grow to four times what is in use before it collects.
  setFlagsFromString('--heap-growing-percent=100');
  const { json = false, tokens = false } = flags;
  let otlp = otlpTargetOf(flags);
  if (flags.follow) return follow(paths, { json, tokens, otlp }, flags);
  let exitCode = 0;
  let written = 0;
  const progress = new Progress();
  const output = new HeldOutput();
  // An input that cannot be read costs only itself.
  const unreadable = (error: unknown): null => {
    progress.clear();
    complain(errorMessage(error));
    // A turn that a budget removed meanwhile is no longer part of the input.
    if (!isFailure(error, 'gone')) exitCode = 2;
    return null;
  };
  for (const path of paths) {
    const transcript = await openInput(inputAt(path), { ...flags, ...progress.watching }).catch(unreadable);
    if (transcript === null) continue;
    const inRun = transcript.turnCount > 1;
    const ending = new RunEnding();
    let read = 0;
    for (let index = 0; index < transcript.turnCount; index++) {
      try {
        showTurn(progress.watching, index, transcript.turnCount);
        const turn = transcript.turn(index);
        read++;
        const facts = (): LateFacts => lateFacts(transcript, index);
        if (json) await output.add([written++ === 0 ? '{"turns":[' : ',\n'], facts, false);
        else ending.add(index, turn);
        const parts = json
          ? turnJson(transcript, index, turn, tokens)
          : turnText(turnName(transcript, index), turn, tokens, inRun);
        if (!inRun) progress.clear();
        await output.add(parts, facts, inRun);
      } catch (error) {
        unreadable(error);
      }
    }
    if (read === 0) exitCode = 2;
    const story = transcript.story();
    if (story.groups.some(({ mended }) => !mended)) exitCode ||= 1;
    progress.clear();
    await output.release();
    if (inRun && !json) process.stdout.write(ending.text(transcript.title, story));
    if (otlp === undefined) continue;
    const ids = Array.from({ length: transcript.turnCount }, (_, index) => transcript.idOf(index));
    await sendTurns(transcript, ids, otlp).catch((error: unknown) => {
      complain(errorMessage(error));
      // A dead receiver is waited for once, not for each input.
      otlp = undefined;
    });
  }
  if (json) process.stdout.write(written > 0 ? ']}\n' : '{"turns":[]}\n');
  process.exitCode = exitCode;
}

export function registerCheck(program: Command): void {
  withOtlpFlags(withAnalysisFlags(program.command('check')))
    .summary('list the faults in a capture, a log or a saved reply')
    .description(
      'report findings; exits 0 with no error or warning, 1 with any that was not mended, 2 if an input cannot be read',
    )
    .argument('<path...>', 'files, capture folders, or - for standard input')
    .option('--json', 'print JSON')
    .option('--tokens', 'list every token too')
    .option('--follow', 'keep reading, and print each turn as it ends; with --json, one line each')
    .action(check);
}
