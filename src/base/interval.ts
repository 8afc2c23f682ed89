export interface Count {
  faults: number;
  trials: number;
}

const Z = 1.959964;

/** Wilson's 95% interval for the rate, as two fractions. */
export function interval({ faults, trials }: Count): [number, number] {
  if (trials === 0) return [0, 1];
  const rate = faults / trials;
  const centre = rate + Z ** 2 / (2 * trials);
  const spread = Z * Math.sqrt((rate * (1 - rate)) / trials + Z ** 2 / (4 * trials ** 2));
  const scale = 1 + Z ** 2 / trials;
  return [faults === 0 ? 0 : (centre - spread) / scale, faults === trials ? 1 : (centre + spread) / scale];
}
