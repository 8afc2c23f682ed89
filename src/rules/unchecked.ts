import { plural } from '../base/quote';
import type { AnalysisOptions } from '../turn/options';
import type { Note } from '../turn/types';
import { RULES } from './registry';
import type { RuleContext } from './rule';

/** What a finished turn is not known to be clean of. */
export function uncheckedIn(
  context: RuleContext,
  { disabledRules = [], dismissed = [] }: AnalysisOptions,
): Note[] {
  if (context.turn.end === null) return [];
  const notes = RULES.flatMap((rule) =>
    disabledRules.includes(rule.id) ? [] : [...(rule.skipped?.(context) ?? [])],
  );
  if (disabledRules.length > 0)
    notes.push({
      code: 'disabled-rules',
      message: `You have switched off ${plural(disabledRules.length, 'rule')}.`,
    });
  if (dismissed.length > 0)
    notes.push({ code: 'dismissed', message: 'The findings that you dismissed are not shown.' });
  return [...new Map(notes.map((note) => [note.code, note])).values()];
}
