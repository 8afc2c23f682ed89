import type { Count } from '../../base/interval';

export { interval, type Count } from '../../base/interval';

function logChoose(n: number, k: number): number {
  let sum = 0;
  for (let step = 1; step <= k; step++) sum += Math.log((n - k + step) / step);
  return sum;
}

/** Fisher's exact test: the chance that `a` has so few faults, or fewer, if both have one rate. */
function chanceOfSoFew(a: Count, b: Count): number {
  const faults = a.faults + b.faults;
  let chance = 0;
  for (let own = Math.max(0, faults - b.trials); own <= a.faults; own++)
    chance += Math.exp(
      logChoose(a.trials, own) + logChoose(b.trials, faults - own) - logChoose(a.trials + b.trials, faults),
    );
  return Math.min(1, chance);
}

/** Whether the data shows that `a` has the lower rate. By default, at 95% and either way round. */
export function isBetter(a: Count, b: Count, chance = 0.025): boolean {
  return chanceOfSoFew(a, b) < chance;
}

/** For blaming a layer. It is strict because a proof tries up to ten changes, and each could be lucky. */
export const BLAMING_CHANCE = 0.005;
/** The fewest trials on each side that can be so far apart. */
export const FEWEST_TO_BLAME = 5;
