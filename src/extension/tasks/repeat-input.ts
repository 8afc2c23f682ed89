/** Reads what the user types for a repeat, and puts its cost in words. */
import { asObject, parseJson, type JsonObject } from '../../base/json';
import { duration, plural } from '../../base/quote';
import type { TurnSummary } from '../../turn/types';

export type TurnSize = Pick<TurnSummary, 'tokenCount' | 'tokensPerSecond'>;

export const MAX_TIMES = 1000;

export function readTimes(text: string): number | undefined {
  const times = /^\s*\d+\s*$/.test(text) ? Number(text) : 0;
  return times >= 1 && times <= MAX_TIMES ? times : undefined;
}

/** `FIELD=JSON`, `FIELD: JSON` as a remedy spells it, or a JSON object. */
export function readSetting(text: string): JsonObject | undefined {
  const [, name, value] = /^\s*"?(\w+)"?\s*[=:](.+)$/.exec(text) ?? [];
  const parsed = parseJson(value ?? text);
  if (name !== undefined) return parsed === undefined ? undefined : { [name]: parsed };
  const fields = asObject(parsed);
  return fields && Object.keys(fields).length > 0 ? fields : undefined;
}

export function costOf(requests: number, size: TurnSize | null): string {
  const { tokenCount = 0, tokensPerSecond = null } = size ?? {};
  const tokens = requests * tokenCount;
  const amount = tokens > 0 ? `, about ${plural(tokens, 'token')}` : '';
  const time =
    tokens > 0 && tokensPerSecond ? `: ${duration(tokens / tokensPerSecond)} at this turn's speed` : '';
  return `${plural(requests, 'request')}${amount}${time}. No tool is run.`;
}
