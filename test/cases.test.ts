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

/** A pattern may begin with `(?i)`, as in other languages. */
function patternOf(source) {
  return source.startsWith('(?i)') ? new RegExp(source.slice('(?i)'.length), 'i') : new RegExp(source);
}

const KEYS = 'source why may_refuse dialect calls clean findings absent cause never advice advice_never';

describe.each(CASES)('$name', ({ name, input, expected }) => {
  const complaint = () => complaints.find((line) => line.includes(input));
  const ownTurns = () => turns.filter(({ file }) => file === input);

  test('gives its dialect, calls, findings and advice', () => {
    expect(KEYS.split(' ')).toEqual(expect.arrayContaining(Object.keys(expected)));
    if (expected.may_refuse && complaint() !== undefined)
      return expect(complaint()).toMatch(/Tokenscope opens/);
    expect(complaint()).toBeUndefined();
    const own = ownTurns();
    expect(own).not.toEqual([]);
    const findings = own.flatMap((turn) => turn.findings);
    if (expected.dialect) for (const { dialect } of own) expect.soft(dialect).toBe(expected.dialect);
    if (expected.calls)
      expect
        .soft(own.flatMap(({ calls }) => calls))
        .toEqual(expected.calls.map((call) => ({ ...call, failed: null, delivered: expect.any(Boolean) })));
    expect.soft(findings.map(({ rule }) => rule)).toEqual(expect.arrayContaining(expected.findings));
    expect.soft(findings.filter(({ rule }) => expected.absent?.includes(rule))).toEqual([]);
    const faults = findings.filter(({ severity }) => severity !== 'note');
    const causes = faults.map(({ cause }) => cause);
    if (expected.cause) expect.soft(causes).toContain(expected.cause);
    expect.soft(causes.filter((cause) => expected.never?.includes(cause))).toEqual([]);
    const advice = faults.map((fault) => fault.advice).join('\n');
    if (expected.advice) expect.soft(advice).toMatch(patternOf(expected.advice));
    if (expected.advice_never) expect.soft(advice).not.toMatch(patternOf(expected.advice_never));
    if (expected.clean) expect(faults).toEqual([]);
    else expect(faults).not.toEqual([]);
  });

  // After a change that is meant: npx vitest run test/cases --update
  test('has no findings but those in findings.txt', async () => {
    const lines = ownTurns().flatMap(({ findings }, at, { length }) =>
      findings.map((finding) => (length > 1 ? `turn ${at + 1}: ` : '') + describeFinding(finding)),
    );
    const text = lines.join('\n') || 'none';
    await expect(`${text}\n`).toMatchFileSnapshot(fixture('cases', name, 'findings.txt'));
  });
});
