/** The user's say in how turns are read, as the view shows it and changes it. */
import type { DismissalPattern } from '../turn/options';
import { asObject, asString } from '../base/json';

export const AUTO_DIALECT = 'auto';

export type Choice =
  /** For this transcript. `null` goes back to the setting. */
  | { name: 'dialect'; dialect: string | null }
  | { name: 'rule'; rule: string; hidden: boolean }
  | { name: 'dismissal'; dismissal: DismissalPattern; hidden: boolean };

export interface Choices {
  dialects: string[];
  /** An id, or `auto`. */
  dialectSetting: string;
  pickedDialect: string | null;
  disabledRules: readonly string[];
  dismissed: readonly DismissalPattern[];
}

/** A part that is left out stays out, since it matches any, while `null` matches none. */
export function readDismissal(value: unknown): DismissalPattern | undefined {
  const fields = asObject(value) ?? {};
  const rule = asString(fields.rule);
  if (rule === undefined) return undefined;
  const dismissal: DismissalPattern = { rule };
  for (const part of ['tool', 'argument'] as const) {
    if (fields[part] !== undefined) dismissal[part] = asString(fields[part]) ?? null;
  }
  return dismissal;
}

export function readChoice(value: unknown): Choice | undefined {
  const fields = asObject(value) ?? {};
  const { name } = fields;
  const hidden = fields.hidden === true;
  const [rule, dismissal] = [asString(fields.rule), readDismissal(fields.dismissal)];
  if (name === 'dialect') return { name, dialect: asString(fields.dialect) ?? null };
  if (name === 'rule' && rule !== undefined) return { name, rule, hidden };
  return name === 'dismissal' && dismissal ? { name, dismissal, hidden } : undefined;
}

/** Completes "dismissed …". Names are between backticks. */
export function scopeOf({ tool, argument }: DismissalPattern): string {
  const names = [tool, argument].filter((name) => typeof name === 'string').map((name) => `\`${name}\``);
  if (names.length > 0) return `for ${names.join(' › ')}${tool === undefined ? ' of any tool' : ''}`;
  if (tool === null) return 'where it names no tool';
  return argument === null ? 'where it names no argument' : 'for every tool';
}
