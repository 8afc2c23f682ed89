import { describe, expect, it } from 'vitest';
import { conclude, tallyTests } from '../../scripts/tally';

const file = (status, ...tests) => ({ status, assertionResults: tests.map((test) => ({ status: test })) });

describe('the tally', () => {
  it('counts each kind of test', () => {
    const testResults = [
      file('failed', 'passed', 'failed', 'failed'),
      file('passed', 'skipped', 'todo', 'passed'),
    ];
    expect(tallyTests({ testResults }, 1)).toEqual({ passed: 2, failed: 2, skipped: 2 });
  });

  it('counts a file that failed outside its tests', () => {
    expect(tallyTests({ testResults: [file('failed'), file('failed', 'skipped')] }, 1).failed).toBe(2);
  });

  it('counts a run that failed outside its files', () => {
    expect(tallyTests({ testResults: [file('passed', 'passed')] }, 1).failed).toBe(1);
    expect(tallyTests(null, 0).failed).toBe(1);
  });
});

describe('the conclusion', () => {
  const tests = { passed: 5, failed: 0, skipped: 2 };

  it('allows skipped tests outside CI only', () => {
    expect(conclude(tests, [], false)).toEqual({ lines: ['5 passed, 0 failed, 2 skipped'], exitCode: 0 });
    expect(conclude(tests, [], true)).toEqual({
      lines: [expect.stringContaining('skipped in CI'), '5 passed, 2 failed, 0 skipped'],
      exitCode: 1,
    });
  });

  it('names and counts a failed step', () => {
    expect(conclude(tests, ['lint'], false)).toEqual({
      lines: ['Failed: lint', '5 passed, 1 failed, 2 skipped'],
      exitCode: 1,
    });
  });
});
