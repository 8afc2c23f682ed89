/** The keywords that judge a value by themselves, with no schema under them. */
import { asArray, asNumber, isObject, type JsonObject } from '../../base/json';
import { plural, quote } from '../../base/quote';
import type { Patterns } from './patterns';
import type { Demands, UnmetDemand } from './verdict';
import type { Work } from './work';

const TYPES = new Map<unknown, (value: unknown) => boolean>([
  ['string', (value) => typeof value === 'string'],
  ['number', (value) => typeof value === 'number'],
  ['integer', Number.isInteger],
  ['boolean', (value) => typeof value === 'boolean'],
  ['null', (value) => value === null],
  ['array', Array.isArray],
  ['object', isObject],
]);

const BOUNDS: [keyword: string, words: string, holds: (value: number, bound: number) => boolean][] = [
  ['minimum', '>=', (value, bound) => value >= bound],
  ['maximum', '<=', (value, bound) => value <= bound],
  ['exclusiveMinimum', '>', (value, bound) => value > bound],
  ['exclusiveMaximum', '<', (value, bound) => value < bound],
  [
    'multipleOf',
    'a multiple of',
    (value, bound) => !(Math.abs(Math.round(value / bound) - value / bound) > 1e-9),
  ],
];

const CHARACTERS_PER_STEP = 32;

export function typeProblem(value: unknown, allowed: readonly unknown[]): UnmetDemand {
  return { keyword: 'type', demand: `must be ${allowed.join(' or ')}`, value, allowed };
}

export function enumProblem(value: unknown, allowed: readonly unknown[]): UnmetDemand {
  return { keyword: 'enum', demand: 'must be one of', value, allowed };
}

export function isScalar(value: unknown): boolean {
  return typeof value !== 'object' || value === null;
}

const scalarSets = new WeakMap<readonly unknown[], { scalars: Set<unknown>; others: unknown[] }>();

function membersOf(values: readonly unknown[]): { scalars: Set<unknown>; others: unknown[] } {
  const members = scalarSets.get(values) ?? {
    scalars: new Set(values.filter(isScalar)),
    others: values.filter((value) => !isScalar(value)),
  };
  scalarSets.set(values, members);
  return members;
}

export function listsScalar(values: readonly unknown[], value: unknown): boolean {
  return membersOf(values).scalars.has(value);
}

function countCharacters(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1) count++;
  return count;
}

function checkSize(
  value: unknown,
  size: number,
  [least, most]: unknown[],
  noun: string,
  demands: Demands,
): void {
  if (typeof least === 'number' && size < least)
    demands.fail({ keyword: 'size', demand: `must have at least ${plural(least, noun)}`, value });
  if (typeof most === 'number' && size > most)
    demands.fail({ keyword: 'size', demand: `must have at most ${plural(most, noun)}`, value });
}

export class Assertions {
  /** Equal lists and objects get one number, so that each is read once however often it is compared. */
  private readonly numberOfValue = new Map<unknown, number>();
  private readonly numberOfSpelling = new Map<string, number>();

  constructor(
    private readonly work: Work,
    private readonly patterns: Patterns,
  ) {}

  check(schema: JsonObject, value: unknown, demands: Demands): void {
    if (schema.type !== undefined) this.checkType(schema, value, demands);
    if (schema.const !== undefined && !this.equal(schema.const, value))
      demands.fail(enumProblem(value, [schema.const]));
    if (Array.isArray(schema.enum) && !this.isListed(schema.enum, value))
      demands.fail(enumProblem(value, schema.enum));

    if (typeof value === 'string') this.checkString(schema, value, demands);
    else if (Array.isArray(value)) this.checkList(schema, value, demands);
    else if (isObject(value)) this.checkObject(schema, value, demands);
    else if (typeof value === 'number') {
      for (const [keyword, words, holds] of BOUNDS) {
        const bound = asNumber(schema[keyword]);
        if (bound !== undefined && !holds(value, bound))
          demands.fail({ keyword, demand: `must be ${words} ${bound}`, value });
      }
    }
  }

  require(keys: readonly unknown[], value: JsonObject, demands: Demands): void {
    if (!this.work.spend(keys.length)) {
      demands.add('unsure');
      return;
    }
    for (const key of keys) {
      if (typeof key === 'string' && !Object.hasOwn(value, key))
        demands.fail({ keyword: 'required', demand: 'is required, and missing', value, key });
    }
  }

  private checkType({ type, nullable }: JsonObject, value: unknown, demands: Demands): void {
    if (TYPES.get(type)?.(value) || (nullable === true && value === null)) return;
    const types: readonly unknown[] = Array.isArray(type) ? type : [type];
    this.work.spend(types.length);
    if (types.some((name) => TYPES.get(name)?.(value))) return;
    const unknown = types.find((name) => !TYPES.has(name));
    if (unknown === undefined) demands.fail(typeProblem(value, types));
    else
      demands.add(
        this.work.omit(
          'unusable',
          `${typeof unknown === 'string' ? quote(unknown) : 'its `type`'} is not a type`,
        ),
      );
  }

  private checkString({ minLength, maxLength, pattern }: JsonObject, value: string, demands: Demands): void {
    if (minLength !== undefined || maxLength !== undefined) {
      this.work.spend(value.length / CHARACTERS_PER_STEP);
      checkSize(value, countCharacters(value), [minLength, maxLength], 'character', demands);
    }
    if (typeof pattern !== 'string') return;
    const matches = this.patterns.matches(pattern, value);
    if (matches === null) demands.add('unsure');
    else if (!matches) demands.fail({ keyword: 'pattern', demand: `must match pattern "${pattern}"`, value });
  }

  private checkList(schema: JsonObject, value: readonly unknown[], demands: Demands): void {
    checkSize(value, value.length, [schema.minItems, schema.maxItems], 'item', demands);
    if (schema.uniqueItems !== true) return;
    this.work.spend(value.length);
    const firstAt = new Map<number, number>();
    for (const [at, item] of value.entries()) {
      const first = firstAt.get(this.numberOf(item));
      if (first !== undefined) {
        demands.fail({
          keyword: 'uniqueItems',
          demand: `must not repeat item ${first} as item ${at}`,
          value,
        });
        return;
      }
      firstAt.set(this.numberOf(item), at);
    }
  }

  private checkObject(schema: JsonObject, value: JsonObject, demands: Demands): void {
    const { required, minProperties, maxProperties } = schema;
    this.require(asArray(required), value, demands);
    if (minProperties === undefined && maxProperties === undefined) return;
    const size = Object.keys(value).length;
    this.work.spend(size);
    checkSize(value, size, [minProperties, maxProperties], 'key', demands);
  }

  private isListed(values: readonly unknown[], value: unknown): boolean {
    if (isScalar(value)) return listsScalar(values, value);
    const { others } = membersOf(values);
    this.work.spend(others.length);
    return others.some((other) => this.equal(other, value));
  }

  private equal(a: unknown, b: unknown): boolean {
    return isScalar(a) || isScalar(b) ? a === b : this.numberOf(a) === this.numberOf(b);
  }

  private numberOf(value: unknown): number {
    const known = this.numberOfValue.get(value);
    if (known !== undefined) return known;
    this.work.spend(2);
    const number = isScalar(value) ? this.numberOfValue.size : this.numberOfParts(value);
    this.numberOfValue.set(value, number);
    return number;
  }

  private numberOfParts(value: unknown): number {
    const spelling = isObject(value)
      ? `{${Object.keys(value)
          .sort()
          .map((key) => `${this.numberOf(key)}:${this.numberOf(value[key])}`)
          .join()}`
      : `[${asArray(value)
          .map((item) => this.numberOf(item))
          .join()}`;
    const number = this.numberOfSpelling.get(spelling) ?? this.numberOfValue.size;
    this.numberOfSpelling.set(spelling, number);
    return number;
  }
}
