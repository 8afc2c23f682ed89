import { appendFileSync, mkdirSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../../scripts/paths';

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;
}

/** The lower quartile, the median and the upper quartile. */
export function quartiles(values: number[]): number[] {
  const sorted = values.toSorted((a, b) => a - b);
  return [0.25, 0.5, 0.75].map((share) => sorted[Math.floor(share * sorted.length)]!);
}

/** Prints one figure and adds it to out/bench.txt. A missed target is reported, and fails nothing. */
export function figure(what: string, measured: string, target: string, met: boolean): void {
  const line = `${met ? 'met   ' : 'MISSED'}  ${what}: ${measured} (target: ${target}; load ${loadavg()[0]!.toFixed(1)})`;
  console.log(line);
  mkdirSync(join(ROOT, 'out'), { recursive: true });
  appendFileSync(join(ROOT, 'out', 'bench.txt'), `${new Date().toISOString()} ${line}\n`);
}
