/** The user's say in how turns are read, as the view shows it and changes it. */
import * as v from 'valibot';
import { flag, text } from '../trace/fields';
import type { DismissalPattern } from '../turn/options';

export const AUTO_DIALECT = 'auto';

/** A part that is left out stays out, since it matches any, while `null` matches none. */
export const DISMISSAL_SCHEMA = v.object({ rule: text, tool: v.nullish(text), argument: v.nullish(text) });

export const CHOICE_SCHEMA = v.variant('name', [
  // For this transcript. `null` goes back to the setting.
  v.object({ name: v.literal('dialect'), dialect: v.nullable(text) }),
  v.object({ name: v.literal('rule'), rule: text, hidden: flag }),
  v.object({ name: v.literal('dismissal'), dismissal: DISMISSAL_SCHEMA, hidden: flag }),
]);

export type UserChoice = v.InferOutput<typeof CHOICE_SCHEMA>;

export interface Choices {
  dialects: string[];
  /** An id, or `auto`. */
  dialectSetting: string;
  pickedDialect: string | null;
  disabledRules: readonly string[];
  dismissed: readonly DismissalPattern[];
}

/** Completes "dismissed …". Names are between backticks. */
export function scopeOf({ tool, argument }: DismissalPattern): string {
  const names = [tool, argument].filter((name) => typeof name === 'string').map((name) => `\`${name}\``);
  if (names.length > 0) return `for ${names.join(' › ')}${tool === undefined ? ' of any tool' : ''}`;
  if (tool === null) return 'where it names no tool';
  return argument === null ? 'where it names no argument' : 'for every tool';
}
