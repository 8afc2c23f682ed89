/** The user's say in how turns are read, as the view shows it and changes it. */
import type { Dismissal } from '../turn/options';
import { asObject, asString } from '../base/json';

export type { Dismissal };

export const AUTO_DIALECT = 'auto';

export type Choice =
  /** For this transcript. `null` goes back to the setting. */
  | { name: 'dialect'; dialect: string | null }
  | { name: 'rule'; rule: string; hidden: boolean }
  | { name: 'dismissal'; dismissal: Dismissal; hidden: boolean };

export interface Choices {
  dialects: string[];
  /** An id, or `auto`. */
  dialectSetting: string;
  pickedDialect: string | null;
  disabledRules: readonly string[];
  dismissed: readonly Dismissal[];
}

export function readDismissal(value: unknown): Dismissal | undefined {
  const fields = asObject(value);
  const rule = asString(fields?.rule);
  if (rule === undefined) return undefined;
  return { rule, tool: asString(fields?.tool) ?? null, argument: asString(fields?.argument) ?? null };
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
export function scopeOf({ tool, argument }: Dismissal): string {
  const names = [tool, argument].filter((name) => name !== null).map((name) => `\`${name}\``);
  return names.length > 0 ? `for ${names.join(' › ')}` : 'where it names no tool';
}
