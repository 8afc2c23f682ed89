import { expect, test } from 'vitest';
import { terminalText } from '../../src/cli/terminal';
import { markdown } from '../../src/report/markdown';
import { experimentDocument } from '../../src/view/wording/experiment';

const proofWith = (run) =>
  experimentDocument({
    ...{ type: 'experiment', kind: 'proof', token: 3, lead: 'cat ', summary: 'Shown.', cause: 'sampler' },
    runs: [{ label: 'No grammar', text: 'a.py', ...run }],
  });
const BROKEN = 'No grammar (broken in another way)';

test.each([
  [{ faulty: true, odds: 0.4 }, 'has the fault, odds of the fault 40%'],
  [{ faulty: false, odds: 0 }, 'no fault, odds of the fault 0%'],
  [{ odds: 0.4 }, 'cannot tell, odds of the fault 40%'],
  [{ faulty: true, odds: 0, label: BROKEN }, 'broken in another way, odds of the fault 0%'],
  [{ faulty: true, odds: 0.02, label: BROKEN }, 'broken in another way, odds of the fault 2%'],
  // A near tie can fall one way for the odds and the other way for the run.
  [{ faulty: true, odds: 0 }, 'has the fault'],
  [{ faulty: false, odds: 0.9999 }, 'no fault'],
  [{ faulty: true, odds: 1, label: BROKEN }, 'broken in another way'],
  [{ faulty: true, faults: 2, trials: 5 }, '2 of 5 wrong'],
])('the stored row %j reads "%s"', (run, words) => {
  expect(terminalText(proofWith(run)).split('\n')[0]).toBe(`  No grammar: ${words}`);
  expect(markdown(proofWith(run))).toMatch(new RegExp(`^\\| No grammar \\| .* \\| ${words} \\|$`, 'm'));
});
