/** Parsers for the values of flags. */
import { InvalidArgumentError } from 'commander';
import { MOST_CANDIDATES } from '../app/servers';
import { type JsonObject, parseJson } from '../base/json';

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

export const parseCandidates = wholeNumber(1, MOST_CANDIDATES);

export function parseMinutes(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number of minutes above 0.');
}

export function parseSize(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([KMGT])(?:i?B)?$/i.exec(text) ?? [];
  if (Number(amount) > 0) return Number(amount) * 1024 ** ('KMGT'.indexOf(unit.toUpperCase()) + 1);
  throw new InvalidArgumentError('It must be a size with its unit, such as 500MB or 2GB.');
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** One more `KEY=JSON`. */
export function collectField(text: string, earlier: JsonObject = {}): JsonObject {
  const [, key, json = ''] = /^([\w.-]+)=(.*)$/s.exec(text) ?? [];
  if (key === undefined) throw new InvalidArgumentError('It must be KEY=JSON, such as temperature=0.2.');
  const value = parseJson(json);
  if (value === undefined)
    throw new InvalidArgumentError(`Its value must be JSON. Text needs quotes, as in ${key}='"text"'.`);
  return { ...earlier, [key]: value };
}

export function parseTurnNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Turns count from 1.');
  return Number(text);
}
