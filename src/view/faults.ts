import type { Finding, Spot } from './model';

export function isHeadlineFault({ under, severity }: Finding): boolean {
  return under === null && severity !== 'note';
}

export function spotOf({ token, range }: Finding): Spot | null {
  return token === null && range === null ? null : { token, offset: range?.start ?? null };
}
