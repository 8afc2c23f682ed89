/** Which form of an `anyOf` or a `oneOf` a value was meant to have, so that one typo is one violation. */
import { asArray, asObject, isObject, type JsonObject } from '../../base/json';
import { enumProblem, isScalar, listsScalar, typeProblem } from './assertions';
import { misfitAt, violationsOf, type Misfit } from './verdict';
import type { Work } from './work';

/** A key whose listed values tell one form from another, such as `type`. */
export interface Tag {
  key: string;
  values: readonly unknown[];
}

export interface TagFit {
  met: number;
  broken: number;
}

export interface TriedForm extends TagFit {
  misfit: Misfit;
}

/** Tags only rank forms and spare work, so a few are enough. */
const MAX_TAG_SOURCES = 16;
/** Of the values that each form allows. */
const MAX_MERGED = 50;

export function tagsOf(form: JsonObject, targets: ReadonlyMap<JsonObject, unknown>): Tag[] {
  const tags: Tag[] = [];
  const sources = new Set<unknown>([form]);
  for (const source of sources) {
    if (!isObject(source)) continue;
    for (const more of [targets.get(source), ...asArray(source.allOf).slice(0, MAX_TAG_SOURCES)])
      if (sources.size < MAX_TAG_SOURCES) sources.add(more);
    tags.push(...ownTags(source, targets));
  }
  return tags;
}

const knownTags = new WeakMap<JsonObject, Tag[]>();

function ownTags(schema: JsonObject, targets: ReadonlyMap<JsonObject, unknown>): Tag[] {
  const known = knownTags.get(schema);
  if (known) return known;
  const tags = Object.entries(asObject(schema.properties) ?? {}).flatMap(([key, property]): Tag[] => {
    if (!isObject(property)) return [];
    const { const: only, enum: listed } = asObject(targets.get(property)) ?? property;
    if (only !== undefined) return [{ key, values: [only] }];
    return Array.isArray(listed) ? [{ key, values: listed }] : [];
  });
  const few = tags.sort((a, b) => a.values.length - b.values.length).slice(0, MAX_TAG_SOURCES);
  knownTags.set(schema, few);
  return few;
}

export function fitOfTags(tags: readonly Tag[], value: unknown): TagFit {
  const fit = { met: 0, broken: 0 };
  if (!isObject(value)) return fit;
  for (const { key, values } of tags) {
    if (Object.hasOwn(value, key) && isScalar(value[key]))
      fit[listsScalar(values, value[key]) ? 'met' : 'broken']++;
  }
  return fit;
}

function byNearness(a: TriedForm, b: TriedForm): number {
  return (
    Number(a.misfit.wrongType) - Number(b.misfit.wrongType) ||
    (a.misfit.wrongType
      ? 0
      : b.met - a.met ||
        a.broken - b.broken ||
        a.misfit.own - b.misfit.own ||
        a.misfit.total - b.misfit.total)
  );
}

/** The nearest form's misfit. Forms that are equally near and fail at one place are merged. */
export function nearestMisfit(attempts: TriedForm[], value: unknown, work: Work): Misfit {
  const noForm = misfitAt([], { keyword: 'anyOf', demand: 'fits none of its forms', value });
  const [best, ...others] = attempts.sort(byNearness);
  if (best === undefined) return noForm;
  const tied = new Set(
    [best, ...others.filter((other) => byNearness(best, other) === 0)].map(({ misfit }) => misfit),
  );
  if (tied.size === 1) return best.misfit;

  const leads = [];
  for (const misfit of tied) {
    // A broken tag or type comes before what follows from it, which differs from form to form.
    const few = violationsOf(misfit, best.broken > 0 || best.misfit.wrongType ? 8 : 1, work);
    const telling = few.find(({ keyword, path }) =>
      best.misfit.wrongType ? keyword === 'type' : keyword === 'enum' && path.length === 1,
    );
    const violation = telling ?? few[0];
    if (violation === undefined || work.isSpent) return noForm;
    leads.push({ ...violation, misfit });
  }
  const deepest = leads.reduce((a, b) => (b.path.length > a.path.length ? b : a));
  const { path, keyword, key, demand, allowed } = deepest;
  const alike = leads.filter(
    (lead) =>
      lead.keyword === keyword &&
      lead.path.length === path.length &&
      lead.path.every((step, at) => step === path[at]),
  );
  if (alike.length < leads.length) return best.misfit.own === 0 ? deepest.misfit : noForm;
  if (alike.every((lead) => lead.key === key && lead.demand === demand && lead.allowed === allowed))
    return best.misfit;
  if (allowed === undefined) return path.length > 0 ? best.misfit : noForm;
  const merged = [...new Set(alike.flatMap((lead) => lead.allowed?.slice(0, MAX_MERGED) ?? []))];
  work.spend(merged.length);
  return misfitAt(path, (keyword === 'type' ? typeProblem : enumProblem)(deepest.value, merged));
}
