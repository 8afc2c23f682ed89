import { readdirSync, readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { runCli } from './support/cli';
import { fixture } from './support/files';

const CASES = readdirSync(fixture('cases')).map((name) => ({
  name,
  input: fixture(
    'cases',
    name,
    readdirSync(fixture('cases', name)).find((file) => file.startsWith('input.')),
  ),
  expected: JSON.parse(readFileSync(fixture('cases', name, 'expect.json'), 'utf8')),
}));

let turns;
let complaints;
beforeAll(async () => {
  const { stdout, stderr } = await runCli(['check', '--json', ...CASES.map(({ input }) => input)]);
  turns = JSON.parse(stdout).turns;
  complaints = stderr.split('\n');
});

/** One line for a finding: what it is, whose fault, and where. */
function describeFinding({ severity, rule, cause, call, argument, token, range }) {
  const place = [
    call !== null && `call ${call}`,
    argument !== null && `argument ${argument}`,
    token !== null && `token ${token}`,
    range !== null && `characters ${range.start}-${range.end}`,
  ];
  return [`${severity} ${rule}`, `cause ${cause ?? 'unknown'}`, ...place.filter(Boolean)].join(', ');
}

describe.each(CASES)('$name', ({ name, input, expected }) => {
  const complaint = () => complaints.find((line) => line.includes(input));

  test('gives its dialect, calls and findings', () => {
    if (expected.may_refuse && complaint() !== undefined)
      return expect(complaint()).toMatch(/Tokenscope opens/);
    expect(complaint()).toBeUndefined();
    const own = turns.filter(({ file }) => file === input);
    expect(own).toHaveLength(1);
    const [{ dialect, calls, findings }] = own;
    if (expected.dialect) expect.soft(dialect).toBe(expected.dialect);
    if (expected.calls) expect.soft(calls).toEqual(expected.calls);
    expect.soft(findings.map(({ rule }) => rule)).toEqual(expect.arrayContaining(expected.findings));
    expect.soft(findings.filter(({ rule }) => expected.absent?.includes(rule))).toEqual([]);
    const faults = findings.filter(({ severity }) => severity !== 'note');
    const causes = faults.map(({ cause }) => cause);
    if (expected.cause) expect.soft(causes).toContain(expected.cause);
    expect.soft(causes.filter((cause) => expected.never?.includes(cause))).toEqual([]);
    if (expected.clean) expect(faults).toEqual([]);
    else expect(faults).not.toEqual([]);
  });

  // After a change that is meant: npx vitest run test/cases --update
  test('has no findings but those in findings.txt', async () => {
    const { findings } = turns.find(({ file }) => file === input) ?? { findings: [] };
    const lines = findings.length > 0 ? findings.map(describeFinding) : ['none'];
    await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot(fixture('cases', name, 'findings.txt'));
  });
});
