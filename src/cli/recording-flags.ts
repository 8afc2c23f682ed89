/** The flags that `proxy` and `run` share. */
import type { Command } from 'commander';
import type { StartOptions } from '../app/proxy/start';
import { DEFAULT_CANDIDATES } from '../app/servers';
import type { JsonObject } from '../base/json';
import { collect, collectField, parseCandidates, parseSize } from './flag-values';
import { type OtlpFlags, otlpTargetOf, withOtlpFlags } from './otlp-flags';

export interface RecordingFlags extends OtlpFlags {
  candidates: number;
  complete?: boolean;
  translate?: boolean;
  guard?: boolean;
  set?: JsonObject;
  fix?: string[];
  compress: boolean;
  budget?: number;
}

/** The options whose names differ from their flags'. */
export function recordingOptions(
  flags: RecordingFlags,
): Pick<StartOptions, 'fixes' | 'budgetBytes'> & { otlp: StartOptions['otlp'] } {
  return { fixes: flags.fix, budgetBytes: flags.budget, otlp: otlpTargetOf(flags) };
}

export function withRecordingFlags(command: Command): Command {
  command
    .option('--candidates <n>', 'candidates to record for each token', parseCandidates, DEFAULT_CANDIDATES)
    .option(
      '--complete',
      "recover withheld tokens while the agent is idle; this uses the server's prompt cache, so the agent's next request may be slower",
    )
    .option('--guard', 'hold each call until it is checked, and mend a bad reply before the agent sees it')
    .option(
      '--translate',
      'ask the chat route for /v1/messages and /v1/responses, so that their tokens show live',
    )
    .option(
      '--set <key=json>',
      'set this field in each request, such as dry_multiplier=0 (repeatable)',
      collectField,
    )
    .option('--fix <file>', 'apply this fix to each request (repeatable)', collect)
    .option('--no-compress', 'do not compress turns five minutes after their end')
    .option(
      '--budget <size>',
      'remove the oldest turns that are not kept past this size, such as 2GB',
      parseSize,
    );
  return withOtlpFlags(command);
}
