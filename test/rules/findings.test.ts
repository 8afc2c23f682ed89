import { describe, expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { adviceOf, advise } from '../../src/rules/advice/advise';
import { StrayCounts, withRecurrence } from '../../src/rules/recurrence';
import { RULES, ruleById } from '../../src/rules/registry';
import { withProof } from '../../src/rules/run';
import { messageOf } from '../../src/rules/wording';
import { isProvable } from '../../src/turn/summary';
import { hermesCall, turnOf } from './harness';

const [STRAY] = turnOf({ raw: hermesCall('bash', { command: '.git status' }) }).findings;
const proved = (finding, cause) =>
  withProof(
    { ...finding, token: 3 },
    { experiments: [{ kind: 'proof', findingToken: 3, cause, summary: 'Shown.' }] },
  );

test('rules have distinct IDs, and name only rules as their consequences', () => {
  expect(new Set(RULES.map(({ id }) => id)).size).toBe(RULES.length);
  expect(RULES.flatMap(({ consequences = [] }) => consequences).filter((id) => !ruleById(id))).toEqual([]);
});

test.each(['anomalous-prefix', 'anomalous-suffix', 'altered-copy'])('advice for %s fits the cause', (id) => {
  const advice = (cause) => adviceOf(ruleById(id), { kind: null, cause });
  expect(advice('grammar')).toContain('newest version');
  expect(advice('sampler')).toContain('temperature');
  expect(advice('model')).toContain('Prompt tab');
  expect(advice('unknown')).toBe(advise(ruleById(id).advice));
});

test.each(RULES)('where the sampler is the cause, the advice for $id is about the sampler', (rule) => {
  for (const kind of [null, ...Object.keys(rule.adviceByKind ?? {})])
    expect(adviceOf(rule, { kind, cause: 'sampler' })).toMatch(/sampler|temperature|penalty/);
});

describe('a proof', () => {
  test('takes away an overturned cause, and leaves quoted text whole', () => {
    const parts = { statement: '`a · b` is odd', remark: { kind: 'favourite', wanted: 'a', p: 0.9 } };
    const finding = proved({ ...STRAY, cause: 'model', parts, message: messageOf(parts) }, 'sampler');
    expect(finding.message).toBe('`a · b` is odd');
    expect(finding.advice).toContain('temperature');
  });

  test('settles who overrode the model, also after a wider count', () => {
    const remark = { kind: 'overridden', wanted: 'git', p: 0.97 };
    const finding = proved({ ...STRAY, parts: { ...STRAY.parts, remark } }, 'grammar');
    const tally = new StrayCounts();
    for (const strays of [['.'], ['.'], []]) tally.addCall(strays);
    expect(withRecurrence([finding], tally, 'in this capture')[0].message).toBe(
      '`command` starts with a stray `.` (2 of 3 calls in this capture) · the model preferred `git` (97%) and was overridden by the grammar',
    );
  });

  test('corrects a finding of which only the words are left', () => {
    const { message } = proved({ ...STRAY, cause: 'model', parts: null, message: 'Odd' }, 'grammar');
    expect(message).toBe('Odd · a proof has since put it down to the grammar');
  });
});

describe("a report's finding", () => {
  const exported = (rule, end) => {
    const finding = {
      rule,
      severity: 'error',
      cause: 'unknown',
      proven: false,
      message: 'As written',
      evidence: [],
    };
    const list = [{ ...finding, recomputable: true }];
    return analyseRecords([
      { type: 'findings', list },
      { type: 'end', reason: end },
    ]).findings[0];
  };

  test('keeps its words, and gets the advice for its kind', () => {
    const finding = exported('server-error', 'unreachable');
    expect(finding).toMatchObject({ message: 'As written', kind: 'unreachable' });
    expect(finding.advice).toContain('Start the server');
    expect(isProvable({ ...finding, token: 0 })).toBe(false);
  });

  test("that cannot be found again gets its rule's advice", () => {
    expect(exported('server-error', 'complete')).toMatchObject({
      kind: null,
      advice: advise(ruleById('server-error').advice),
    });
    expect(exported('from-the-future', 'complete')).toMatchObject({ message: 'As written', advice: null });
  });
});
