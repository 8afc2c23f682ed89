import Ajv from 'ajv';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkArguments } from '../../src/rules/schemas';
import { schemaViolation } from '../../src/rules/turn/schema-violation';
import { TurnAnalysis } from '../../src/analysis/analyse';
import { END, parsedCallTurn, requestRecord, responseWith } from '../support/turns';

const requestWith = (parameters) => ({ tools: [{ type: 'function', function: { name: 't', parameters } }] });
const faults = (schema, args) => parsedCallTurn('t', args, requestWith(schema)).findings;
const one = (schema, $defs = {}) => ({ properties: { a: schema }, $defs });
const range = (count) => Array.from({ length: count }, (_, at) => at);
const NODE = { $ref: '#/$defs/node' };

function skippedCodes(schema, args) {
  const call = { id: 'c', function: { name: 't', arguments: JSON.stringify(args) } };
  const analysis = new TurnAnalysis();
  const frame = { type: 'frame', json: responseWith({ tool_calls: [call] }) };
  for (const record of [requestRecord(requestWith(schema)), frame, END]) analysis.push(record);
  return [...schemaViolation.skipped(analysis.ruleContext())].map(({ code }) => code);
}

test('it agrees with Ajv on what is valid', () => {
  const key = fc.constantFrom('a', 'b', 'c');
  const small = fc.integer({ min: 0, max: 3 });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(null, true, 0, 1, 2.5, 3, '', 'a', 'ab', '🧹'),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { noNullPrototype: true }),
    ),
  }));
  const type = fc.constantFrom('string', 'number', 'integer', 'object', 'array', 'null', 'boolean');
  const { schema } = fc.letrec((tie) => {
    const inner = tie('schema');
    const some = fc.array(inner, { minLength: 1, maxLength: 3 });
    const keywords = (choices) => Object.entries(choices).map(([name, of]) => fc.record({ [name]: of }));
    const plain = fc.oneof(
      ...keywords({ type, const: value, enum: fc.array(value, { minLength: 1, maxLength: 3 }) }),
      ...keywords({ minimum: small, exclusiveMaximum: small, maxLength: small, minItems: small }),
      ...keywords({ required: fc.uniqueArray(key), maxProperties: small, uniqueItems: fc.boolean() }),
      ...keywords({ pattern: fc.constant('^a+$'), additionalProperties: fc.boolean() }),
    );
    const nested = fc.oneof(
      ...keywords({ anyOf: some, oneOf: some, allOf: some, not: inner, propertyNames: inner }),
      ...keywords({ properties: fc.dictionary(key, inner), items: fc.oneof(inner, some, fc.constant(NODE)) }),
      ...keywords({ patternProperties: fc.record({ '^[ab]': inner }), additionalProperties: inner }),
      ...keywords({ dependencies: fc.dictionary(key, fc.oneof(inner, fc.uniqueArray(key))) }),
      fc.record({ if: inner, then: inner, else: inner }),
    );
    const joined = fc.tuple(plain, nested, nested).map((parts) => Object.assign({}, ...parts));
    return { schema: fc.oneof({ maxDepth: 3 }, plain, nested, joined) };
  });
  const ajv = new Ajv({ strict: false, validateSchema: false, allErrors: true });
  fc.assert(
    fc.property(schema, fc.array(value, { minLength: 10, maxLength: 10 }), (node, values) => {
      const whole = JSON.parse(JSON.stringify(one(NODE, { node })));
      const oracle = ajv.compile(whole);
      for (const a of values) {
        const { violations, omissions } = checkArguments(whole, { a }, 1e6);
        expect({ valid: violations.length === 0, omissions }).toEqual({
          valid: oracle({ a }),
          omissions: [],
        });
      }
    }),
    { numRuns: 400 },
  );
});

describe.each(['anyOf', 'oneOf'])('a tree of %s', (keyword) => {
  const form = (name) => ({
    type: 'object',
    properties: { children: { items: NODE }, type: { const: name }, size: { type: 'integer' } },
    required: ['type'],
    additionalProperties: false,
  });
  const schema = one(NODE, {
    node: { [keyword]: [{ type: 'string' }, ...['row', 'card', 'text'].map(form)] },
  });
  const tree = (leaf) => ({ a: range(90).reduce((child) => ({ children: [child], type: 'text' }), leaf) });
  const LEAF = `a${'.children[0]'.repeat(90)}`;

  test('is checked whole when it is valid', () => {
    expect(checkArguments(schema, tree({ type: 'text' }))).toEqual({ violations: [], omissions: [] });
  });

  test.each([
    [{ type: 'txt' }, '.type', 'one of `"row"`, `"card"`, `"text"`'],
    [{ type: 'card', size: 'big' }, '.size', 'must be integer'],
    [{ tpye: 'card' }, '.type', '.type` of `t` is required, and is written as `tpye`'],
    [{ type: 'card', sise: 1 }, '.sise', 'is not in the schema'],
    [7, '', 'must be string or object'],
  ])('has one finding for %j', (leaf, step, words) => {
    expect(faults(schema, tree(leaf))).toMatchObject([
      { argument: LEAF + step, message: expect.stringContaining(words) },
    ]);
  });
});

test('references that double at each level give one finding', () => {
  const next = (at) => ({ $ref: `#/$defs/${at + 1}` });
  const $defs = { ...range(100).map((at) => ({ allOf: [next(at), next(at)] })), 100: { type: 'string' } };
  expect(faults(one(next(-1), $defs), { a: 1 })).toMatchObject([{ argument: 'a', severity: 'error' }]);
  expect(skippedCodes(one(next(-1), $defs), { a: 'x' })).toEqual([]);
});

test('a long list of unique objects is checked whole, whatever the order of their keys', () => {
  const items = range(20_000).map((id) => ({ id, on: true }));
  expect(checkArguments(one({ uniqueItems: true }), { a: items })).toEqual({ violations: [], omissions: [] });
  const { violations } = checkArguments(one({ uniqueItems: true }), { a: [...items, { on: true, id: 5 }] });
  expect(violations).toMatchObject([{ demand: 'must not repeat item 5 as item 20000' }]);
});

test('keys that no part of a schema evaluates are extra', () => {
  const schema = { allOf: [NODE], unevaluatedProperties: false, $defs: { node: one(true) } };
  expect(faults(schema, { a: 1, b: 2 })).toMatchObject([{ argument: 'b', kind: 'extra' }]);
});

test.each([
  ['schema-too-large', { items: { allOf: range(3000).map((at) => ({ minimum: -at })) } }, range(3000)],
  ['schema-too-large', { pattern: '(?:a?){1000}b' }, 'a'.repeat(200_000)],
  ['schema-pattern', { not: { pattern: '^(?!x)' } }, 'x'],
  ['schema-unusable', { type: 'dict' }, {}],
])('%s is said, and hides no other fault', (code, a, value) => {
  const schema = { properties: { first: { type: 'string' }, a } };
  const args = { first: 1, a: value };
  expect(skippedCodes(schema, args)).toEqual([code]);
  expect(faults(schema, args).filter(({ severity }) => severity === 'error')).toMatchObject([
    { argument: 'first' },
  ]);
});
