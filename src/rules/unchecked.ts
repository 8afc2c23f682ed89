import { plural } from '../base/quote';
import type { AnalysisOptions } from '../turn/options';
import { WITHHELD } from '../turn/token-log';
import type { Note } from '../turn/types';
import { RULES } from './registry';
import type { RuleContext } from './rule';
import { serverWarning } from './turn/server-warning';

/** llama.cpp gives no probabilities for the tokens that it takes from a draft. The fork does. */
function hiddenByDraft({ evidence: { log, reply } }: RuleContext): Note[] {
  if (!reply.drafted || !log.hasProbabilities) return [];
  let hidden = 0;
  for (let index = 0; index < log.count; index++) {
    const row = log.rowAt(index);
    if (row !== WITHHELD && Number.isNaN(log.logprob(row)) && !log.redactedRows.has(row)) hidden++;
  }
  if (hidden === 0) return [];
  const message = `Speculative decoding hid the probabilities of ${plural(hidden, 'token')}, so a forced one among them would go unseen. Recover them, or start the server without it.`;
  return [{ code: 'speculative', message }];
}

/** What a finished turn is not known to be clean of. */
export function uncheckedIn(
  context: RuleContext,
  { disabledRules = [], dismissed = [] }: AnalysisOptions,
): Note[] {
  if (context.turn.end === null) return [];
  // A log's summary has no request or reply that the other rules could miss.
  const notes = (context.evidence.logSummary ? [serverWarning] : RULES).flatMap((rule) =>
    disabledRules.includes(rule.id) ? [] : [...(rule.skipped?.(context) ?? [])],
  );
  notes.push(...hiddenByDraft(context));
  if (disabledRules.length > 0)
    notes.push({
      code: 'disabled-rules',
      message: `You have switched off ${plural(disabledRules.length, 'rule')}.`,
    });
  if (dismissed.length > 0)
    notes.push({ code: 'dismissed', message: 'The findings that you dismissed are not shown.' });
  return [...new Map(notes.map((note) => [note.code, note])).values()];
}
