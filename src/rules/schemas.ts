/** Tool schemas come from outside, so their patterns run in linear time and nothing that they name is fetched. */
import Ajv, { type ErrorObject, type Options, type ValidateFunction } from 'ajv';
import Ajv2020 from 'ajv/dist/2020';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { errorMessage } from '../base/failure';
import { type JsonObject } from '../base/json';

/** A pattern that needs backtracking, such as a lookahead, is taken as met. */
function linearPattern(source: string): { test(text: string): boolean; toString(): string } {
  const toString = (): string => source;
  try {
    const pattern = RE2JS.compile(RE2JS.translateRegExp(source));
    return { test: (text) => pattern.matcher(text).find(), toString };
  } catch {
    return { test: () => true, toString };
  }
}

const OPTIONS: Options = {
  strict: false,
  allErrors: true,
  verbose: true,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  ownProperties: true,
  multipleOfPrecision: 9,
  logger: false,
  code: { regExp: Object.assign(linearPattern, { code: 'linearPattern' }) },
};

/** By the schema's text, since an agent sends the same tools with every request. */
const compiled = new LRUCache<string, ValidateFunction | string>({ max: 200 });

function compile(schema: JsonObject, text: string): ValidateFunction | string {
  try {
    const recent = /"(?:prefixItems|unevaluatedProperties|dependentRequired)"/.test(text);
    return new (recent ? Ajv2020 : Ajv)(OPTIONS).compile({
      ...schema,
      $schema: undefined,
      $async: undefined,
    });
  } catch (error) {
    return errorMessage(error);
  }
}

/** The ways in which the value breaks the schema, or why the schema cannot be used. */
export function validate(schema: JsonObject, value: unknown): ErrorObject[] | string {
  try {
    const text = JSON.stringify(schema);
    const check = compiled.get(text) ?? compile(schema, text);
    compiled.set(text, check);
    return typeof check === 'string' ? check : check(value) ? [] : (check.errors ?? []);
  } catch (error) {
    return errorMessage(error);
  }
}

export function errorPath({ instancePath }: ErrorObject): (string | number)[] {
  return instancePath
    .split('/')
    .slice(1)
    .map((step) => (/^\d+$/.test(step) ? Number(step) : step.replaceAll('~1', '/').replaceAll('~0', '~')));
}
