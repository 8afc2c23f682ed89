import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { decode } from '../../src/base/decode';
import { DISMISSAL_SCHEMA, scopeOf } from '../../src/view/choices';
import { analysisOf, reportOf } from '../report/harness';
import { TRACE } from '../storage/captures/turns';

const recordsOf = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const rule = 'anomalous-prefix';
const records = recordsOf(TRACE);
const exported = recordsOf((await reportOf(analysisOf(records))).file['turn.tokens.jsonl']);
const outline = (turn, options) =>
  analyseRecords(turn, options).findings.map(({ rule, under }) => [rule, under === null]);

test.each([
  [{ rule }, 'for every tool', true],
  [{ rule, tool: 'execute_command' }, 'for `execute_command`', true],
  [{ rule, argument: 'command' }, 'for `command` of any tool', true],
  [{ rule, tool: 'execute_command', argument: 'other' }, 'for `execute_command` › `other`', false],
  [{ rule, tool: null, argument: null }, 'where it names no tool', false],
])('the setting %j is dismissed %s, in a trace and in its report', (setting, scope, hides) => {
  const dismissal = decode(DISMISSAL_SCHEMA, setting)!;
  expect(dismissal).toStrictEqual(setting);
  expect(scopeOf(dismissal)).toBe(scope);
  const shown = outline(records, { dismissed: [dismissal] });
  expect(shown.flat().includes(rule)).toBe(!hides);
  expect(outline(exported, { dismissed: [dismissal] })).toEqual(shown);
});

test('a rule that is off leaves a report, and what was under it stands on its own', () => {
  const shown = outline(exported, { disabledRules: [rule] });
  expect(shown.flat()).not.toContain(rule);
  expect(shown).toContainEqual(['grammar-override', true]);
});
