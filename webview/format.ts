export const UNKNOWN = 'unknown';

/** Never rounds to 0% or 100%, which would claim a certainty. */
export function percent(p: number | null): string {
  if (p === null) return UNKNOWN;
  if (p > 0 && p < 0.001) return '<0.1%';
  if (p > 0.999 && p < 1) return '>99.9%';
  return `${(p * 100).toFixed(1)}%`;
}

export function duration(milliseconds: number | null): string {
  if (milliseconds === null) return UNKNOWN;
  return milliseconds < 10_000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(2)} s`;
}

export type Likelihood = 'likely' | 'unsure' | 'unlikely' | 'unknown';

export function likelihood(p: number | null): Likelihood {
  if (p === null) return 'unknown';
  if (p >= 0.7) return 'likely';
  return p >= 0.2 ? 'unsure' : 'unlikely';
}

export function classes(...names: (string | false | null | undefined)[]): string {
  return names.filter(Boolean).join(' ');
}
