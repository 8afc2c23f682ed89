/** The bound on one check, and what the check had to leave out. */
import { isObject } from '../../base/json';

const STEPS_PER_VALUE = 100;

export interface Omission {
  kind: 'too-large' | 'pattern' | 'unusable';
  /** The pattern, or what is wrong with the schema. */
  detail: string;
}

function allowance(value: unknown): number {
  if (typeof value === 'string') return STEPS_PER_VALUE + value.length;
  let steps = STEPS_PER_VALUE;
  if (Array.isArray(value)) for (const item of value) steps += allowance(item);
  else if (isObject(value)) for (const key of Object.keys(value)) steps += key.length + allowance(value[key]);
  return steps;
}

export class Work {
  /** The first of each kind. */
  readonly omissions = new Map<Omission['kind'], Omission>();
  private left: number;

  constructor(value: unknown, reserve: number) {
    this.left = reserve + allowance(value);
  }

  get isSpent(): boolean {
    return this.left < 0;
  }

  /** False once the steps have run out. */
  spend(steps: number): boolean {
    this.left -= steps;
    if (this.isSpent) this.omit('too-large');
    return !this.isSpent;
  }

  /** For one dear demand, which can be left out alone. */
  spendIfLeft(steps: number): boolean {
    if (steps <= this.left) return this.spend(steps);
    this.omit('too-large');
    return false;
  }

  omit(kind: Omission['kind'], detail = ''): 'unsure' {
    if (!this.omissions.has(kind)) this.omissions.set(kind, { kind, detail });
    return 'unsure';
  }
}
