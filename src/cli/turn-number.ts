import { InvalidArgumentError } from 'commander';

/** Gives the index, from 0. */
export function parseTurnNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Turns count from 1.');
  return Number(text) - 1;
}
