/** What is needed of vitest's JSON report. */
export interface VitestReport {
  testResults: { status: string; assertionResults: { status: string }[] }[];
}

export interface Tally {
  passed: number;
  failed: number;
  skipped: number;
}

/** A file that fails outside its tests counts as a failure, and so does a run that fails outside its files. */
export function tallyTests(report: VitestReport | null, exitCode: number | null): Tally {
  const tally = { passed: 0, failed: 0, skipped: 0 };
  for (const file of report?.testResults ?? []) {
    const count = (status: string): number =>
      file.assertionResults.filter((test) => test.status === status).length;
    tally.passed += count('passed');
    tally.failed += Math.max(count('failed'), file.status === 'failed' ? 1 : 0);
    tally.skipped += file.assertionResults.length - count('passed') - count('failed');
  }
  if (!report || exitCode !== 0) tally.failed ||= 1;
  return tally;
}

/** The closing lines and the exit code. A failed step, such as lint, counts as one failure. */
export function conclude(
  tests: Tally,
  failedSteps: string[],
  ci: boolean,
): { lines: string[]; exitCode: number } {
  const lines = failedSteps.map((step) => `Failed: ${step}`);
  let { failed, skipped } = tests;
  if (ci && skipped > 0) {
    lines.push(`Failed: no test may be skipped in CI (${skipped} skipped)`);
    failed += skipped;
    skipped = 0;
  }
  failed += failedSteps.length;
  lines.push(`${tests.passed} passed, ${failed} failed, ${skipped} skipped`);
  return { lines, exitCode: failed > 0 ? 1 : 0 };
}
