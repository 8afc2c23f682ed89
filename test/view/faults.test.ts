import { expect, it } from 'vitest';
import { RULES } from '../../src/rules/registry';
import { isRepeatable } from '../../src/view/faults';
import { demoRecords } from './demo';
import { turnOf } from './turns';

it('offers trials for exactly the rules that check one turn', () => {
  const finding = { ...turnOf(demoRecords()).findings[0]!, severity: 'error' as const };
  const offered = RULES.filter(({ id }) => isRepeatable({ ...finding, rule: id }));
  expect(offered).toEqual(RULES.filter(({ check }) => check !== undefined));
});
