import { plural } from '../base/quote';
import type { AnalysisOptions } from '../turn/options';
import type { Note } from '../turn/types';
import { RULES } from './registry';
import type { RuleContext } from './rule';

/** What a finished turn is not known to be clean of. Each message names a thing that was not checked, and why. */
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
      message: `${plural(disabledRules.length, 'rule')} that you switched off.`,
    });
  if (dismissed.length > 0) notes.push({ code: 'dismissed', message: 'The findings that you dismissed.' });
  return [...new Map(notes.map((note) => [note.code, note])).values()];
}
