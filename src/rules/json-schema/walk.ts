/**
 * Follows a schema through a value. A value is checked against a reference's target once, however many routes lead
 * there. Validators that try each route take exponential time on a recursive `anyOf`, and cannot be stopped.
 */
import { asArray, asNumber, asObject, isObject, type JsonObject } from '../../base/json';
import { plural, quote } from '../../base/quote';
import { Assertions } from './assertions';
import { fitOfTags, nearestMisfit, tagsOf, type TriedForm, type Tag, type TagFit } from './forms';
import { Patterns } from './patterns';
import { referenceOf } from './references';
import { Demands, Misfit, misfitAt, type PathSegment, type SchemaFit } from './verdict';
import type { Work } from './work';

/** Schemas within schemas: room for the deepest arguments, and well within the stack. */
const MAX_DEPTH = 1200;
/** What takes memory costs more than a step, so that the bound holds for memory too. */
const STEPS_TO_KEEP = 8;

const formTags = new WeakMap<JsonObject, Tag[]>();

export class SchemaWalk {
  private readonly patterns: Patterns;
  private readonly assertions: Assertions;
  private readonly verdicts = new Map<unknown, Map<unknown, SchemaFit | 'open'>>();
  private depth = 0;

  constructor(
    private readonly targets: ReadonlyMap<JsonObject, unknown>,
    private readonly work: Work,
  ) {
    this.patterns = new Patterns(work);
    this.assertions = new Assertions(work, this.patterns);
  }

  check(schema: unknown, value: unknown): SchemaFit {
    if (!this.work.spend(1)) return 'unsure';
    if (schema === false) return misfitAt([], { keyword: 'false', demand: 'is not allowed here', value });
    if (!isObject(schema)) return 'met';
    if (this.depth >= MAX_DEPTH) return this.work.omit('too-large');
    this.depth++;
    const demands = new Demands();
    this.assertions.check(schema, value, demands);
    if (Array.isArray(value)) this.checkItems(schema, value, demands);
    else if (isObject(value)) this.checkMembers(schema, value, demands);
    this.checkInPlace(schema, value, demands);
    this.checkUnevaluated(schema, value, demands);
    this.depth--;
    if (demands.verdict instanceof Misfit) this.work.spend(STEPS_TO_KEEP + demands.verdict.problems.length);
    return demands.verdict;
  }

  private checkOnce(schema: unknown, value: unknown): SchemaFit {
    const byValue = this.verdicts.get(schema) ?? new Map<unknown, SchemaFit | 'open'>();
    const known = byValue.get(value);
    if (known === 'open') return this.work.omit('unusable', 'a reference leads back to itself');
    if (known !== undefined) return known;
    if (!this.work.spend(STEPS_TO_KEEP)) return 'unsure';
    this.verdicts.set(schema, byValue.set(value, 'open'));
    const verdict = this.check(schema, value);
    byValue.set(value, verdict);
    return verdict;
  }

  private checkInPlace(schema: JsonObject, value: unknown, demands: Demands): void {
    const reference = referenceOf(schema);
    if (reference !== undefined) {
      const target = this.targets.get(schema);
      if (target !== undefined) demands.add(this.checkOnce(target, value));
      else demands.add(this.work.omit('unusable', `${quote(reference)} is not in it`));
    }
    for (const part of asArray(schema.allOf)) {
      demands.add(this.check(part, value));
      if (this.work.isSpent) break;
    }
    if (Array.isArray(schema.anyOf)) demands.add(this.checkForms(schema.anyOf, value, false));
    if (Array.isArray(schema.oneOf)) demands.add(this.checkForms(schema.oneOf, value, true));
    if (schema.not !== undefined) {
      const verdict = this.check(schema.not, value);
      if (verdict === 'met')
        demands.fail({ keyword: 'not', demand: 'has a form that the schema rules out', value });
      else if (verdict === 'unsure') demands.add(verdict);
    }
    if (schema.if !== undefined) {
      const verdict = this.check(schema.if, value);
      demands.add(
        verdict === 'unsure' ? verdict : this.check(verdict === 'met' ? schema.then : schema.else, value),
      );
    }
  }

  private tagFit(form: unknown, value: unknown): TagFit {
    if (!isObject(form)) return { met: 0, broken: 0 };
    const tags = formTags.get(form) ?? tagsOf(form, this.targets);
    formTags.set(form, tags);
    this.work.spend((1 + tags.length) / 4);
    return fitOfTags(tags, value);
  }

  private checkForms(forms: readonly unknown[], value: unknown, onlyOne: boolean): SchemaFit {
    const attempts: TriedForm[] = [];
    const passedOver: { form: unknown; fit: TagFit }[] = [];
    let met = 0;
    let unsure = false;
    for (const form of forms) {
      if (this.work.isSpent) return 'unsure';
      const fit = this.tagFit(form, value);
      const verdict = fit.broken > 0 ? null : this.check(form, value);
      if (verdict === null) passedOver.push({ form, fit });
      else if (verdict instanceof Misfit) attempts.push({ ...fit, misfit: verdict });
      else if (verdict === 'unsure') unsure = true;
      else if (!onlyOne) return 'met';
      else met++;
    }
    if (met > 1) return misfitAt([], { keyword: 'oneOf', demand: 'fits more than one of its forms', value });
    if (unsure) return 'unsure';
    if (met === 1) return 'met';
    const mostMet = attempts.reduce((most, attempt) => Math.max(most, attempt.met), 0);
    for (const { form, fit } of passedOver) {
      const verdict = mostMet > 0 && fit.met <= mostMet ? null : this.check(form, value);
      if (verdict instanceof Misfit) attempts.push({ ...fit, misfit: verdict });
    }
    const nearest = nearestMisfit(attempts, value, this.work);
    return this.work.isSpent ? 'unsure' : nearest;
  }

  private checkItems(schema: JsonObject, value: readonly unknown[], demands: Demands): void {
    const { first, rest } = itemSchemas(schema);
    const count = rest === undefined ? Math.min(first.length, value.length) : value.length;
    for (let at = 0; at < count; at++) {
      demands.add(this.check(first[at] ?? rest, value[at]), at);
      if (this.work.isSpent) break;
    }
    if (schema.contains === undefined) return;
    const verdicts = value.map((item) => this.check(schema.contains, item));
    const fitting = verdicts.filter((verdict) => verdict === 'met').length;
    const least = asNumber(schema.minContains) ?? 1;
    const most = asNumber(schema.maxContains) ?? Infinity;
    if (verdicts.includes('unsure')) demands.add('unsure');
    else if (fitting < least || fitting > most) {
      const bound = fitting < least ? `least ${plural(least, 'item')}` : `most ${plural(most, 'item')}`;
      demands.fail({
        keyword: 'contains',
        demand: `must have at ${bound} of the form that it asks for`,
        value,
      });
    }
  }

  /** The schemas that a key has by name or by pattern; `null` where a pattern could not be run. */
  private schemasOfKey({ properties, patternProperties }: JsonObject, key: string): unknown[] | null {
    const schemas = isObject(properties) && Object.hasOwn(properties, key) ? [properties[key]] : [];
    if (!isObject(patternProperties)) return schemas;
    const entries = Object.entries(patternProperties);
    this.work.spend(entries.length);
    for (const [pattern, schema] of entries) {
      const matches = this.patterns.matches(pattern, key);
      if (matches === null) return null;
      if (matches) schemas.push(schema);
    }
    return schemas;
  }

  private checkMembers(schema: JsonObject, value: JsonObject, demands: Demands): void {
    const keys = Object.keys(value);
    this.work.spend(keys.length);
    for (const key of keys) {
      const schemas = this.work.isSpent ? null : this.schemasOfKey(schema, key);
      if (schemas === null) {
        demands.add('unsure');
        continue;
      }
      for (const own of schemas) demands.add(this.check(own, value[key]), key);
      if (schemas.length === 0) this.checkOther(schema.additionalProperties, value, key, demands);
      if (schema.propertyNames !== undefined) {
        const verdict = this.check(schema.propertyNames, key);
        if (verdict instanceof Misfit) this.checkOther(false, value, key, demands);
        else demands.add(verdict);
      }
      for (const dependent of dependentsOf(schema, key)) {
        if (Array.isArray(dependent)) this.assertions.require(dependent, value, demands);
        else demands.add(this.check(dependent, value));
      }
    }
  }

  private checkOther(schema: unknown, value: JsonObject, key: string, demands: Demands): void {
    if (schema === false)
      demands.fail({ keyword: 'additionalProperties', demand: 'is not in the schema', value, key });
    else if (schema !== undefined) demands.add(this.check(schema, value[key]), key);
  }

  private checkUnevaluated(schema: JsonObject, value: unknown, demands: Demands): void {
    const rest = Array.isArray(value) ? schema.unevaluatedItems : schema.unevaluatedProperties;
    // A part that fails evaluates nothing, which would make every key a second fault.
    if (rest === undefined || demands.verdict !== 'met' || !(Array.isArray(value) || isObject(value))) return;
    const applied = this.appliedSchemas(schema, value);
    const steps: PathSegment[] = Array.isArray(value) ? [...value.keys()] : Object.keys(value);
    for (const step of steps) {
      if (!this.work.spend(applied.length)) break;
      if (applied.some((part) => this.evaluates(part, part !== schema, value, step))) continue;
      if (Array.isArray(value)) demands.add(this.check(rest, value[Number(step)]), step);
      else this.checkOther(rest, value, String(step), demands);
    }
    if (this.work.isSpent) demands.verdict = 'unsure';
  }

  /** The schema, and those within it that apply to this same value. */
  private appliedSchemas(schema: JsonObject, value: unknown): JsonObject[] {
    const holds = (part: unknown): boolean => !(this.checkOnce(part, value) instanceof Misfit);
    const applied = new Set([schema]);
    for (const part of applied) {
      const forms = [...asArray(part.anyOf), ...asArray(part.oneOf)].filter(holds);
      const conditional = part.if === undefined ? [] : holds(part.if) ? [part.if, part.then] : [part.else];
      const keys = isObject(value) ? Object.keys(value) : [];
      const dependents = keys.flatMap((key) => dependentsOf(part, key));
      const inner = [this.targets.get(part), ...asArray(part.allOf), ...forms, ...conditional, ...dependents];
      if (!this.work.spend(inner.length + keys.length)) break;
      for (const one of inner) if (isObject(one)) applied.add(one);
    }
    return [...applied];
  }

  private evaluates(schema: JsonObject, isInner: boolean, value: unknown, step: PathSegment): boolean {
    if (typeof step === 'string') {
      if (
        schema.additionalProperties !== undefined ||
        (isInner && schema.unevaluatedProperties !== undefined)
      )
        return true;
      return this.schemasOfKey(schema, step)?.length !== 0;
    }
    const { first, rest } = itemSchemas(schema);
    if (step < first.length || rest !== undefined || (isInner && schema.unevaluatedItems !== undefined))
      return true;
    return (
      schema.contains !== undefined && !(this.check(schema.contains, asArray(value)[step]) instanceof Misfit)
    );
  }
}

/** Drafts before 2020 spell a tuple with `items`. */
function itemSchemas({ items, prefixItems, additionalItems }: JsonObject): {
  first: readonly unknown[];
  rest: unknown;
} {
  return Array.isArray(items)
    ? { first: items, rest: additionalItems }
    : { first: asArray(prefixItems), rest: items };
}

/** The lists of keys and the schemas that apply once this key is there. */
function dependentsOf(
  { dependencies, dependentRequired, dependentSchemas }: JsonObject,
  key: string,
): unknown[] {
  if (!dependencies && !dependentRequired && !dependentSchemas) return [];
  return [dependencies, dependentRequired, dependentSchemas]
    .map(asObject)
    .flatMap((byKey) => (byKey && Object.hasOwn(byKey, key) ? [byKey[key]] : []));
}
