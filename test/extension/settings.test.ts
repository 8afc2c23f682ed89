import { expect, it } from 'vitest';
import manifest from '../../package.json';
import { DIALECTS, PARSED_ONLY } from '../../src/dialects/registry';
import { RULES } from '../../src/rules/registry';
import { ADVICE } from '../../src/view/advice';

const { properties } = manifest.contributes.configuration;
const rules = RULES.map(({ id }) => id).sort();

it('offers every dialect, and no other', () => {
  const dialects = DIALECTS.map(({ id }) => id).sort();
  expect(properties['tokenscope.dialect'].enum).toEqual(['auto', ...dialects, PARSED_ONLY]);
});

it('offers every rule, and no other', () => {
  expect(properties['tokenscope.disabledRules'].items.enum).toEqual(rules);
  expect(properties['tokenscope.dismissedFindings'].items.properties.rule.enum).toEqual(rules);
});

it('has something to try for every rule', () => {
  expect(Object.keys(ADVICE).sort()).toEqual(rules);
});
