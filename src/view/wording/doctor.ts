/** The doctor's result in words that are fit for an issue: no address, path, key or text of the request. */
import { formatList, plural, quote } from '../../base/quote';
import type { SetUpCheck } from '../../trace/set-up-check';
import { type Blocks, type Button, either, joined, line, list, quiet, toned, type Words } from '../document';

type CheckRow = SetUpCheck['checks'][number];

const STATUS: Record<CheckRow['status'], Words> = {
  passed: toned('good', { kind: 'icon', name: 'pass' }, 'passed'),
  fault: toned('error', { kind: 'icon', name: 'error' }, 'fault'),
  'not-checked': quiet('not checked'),
};

export function summaryOf(checks: readonly CheckRow[], sawCall: boolean): string {
  const count = (wanted: CheckRow['status']): number =>
    checks.filter(({ status }) => status === wanted).length;
  const faults = checks.filter(({ status }) => status === 'fault');
  const causes = new Set(faults.map(({ id, sameCauseAs }) => sameCauseAs ?? id)).size;
  const shared = causes < faults.length ? `, from ${causes === 1 ? 'one cause' : `${causes} causes`}` : '';
  const faultless = sawCall ? 'No fault found' : 'Could not check, as no call came';
  const lead = faults.length > 0 ? `${plural(faults.length, 'check')} found a fault${shared}` : faultless;
  const unchecked = count('not-checked') > 0 ? `, ${count('not-checked')} not checked` : '';
  return `${lead}: ${count('passed')} of ${checks.length} passed${unchecked}.`;
}

/** `wasStopped`: the search did not end, so it cannot be said that there is no fix. */
export function fixSummaryOf(
  changes: readonly { label: string; note?: string }[],
  checks: readonly CheckRow[],
  wasStopped: boolean,
): string {
  const faults = checks.filter(({ status }) => status === 'fault');
  if (changes.length === 0)
    return faults.length === 0 || wasStopped
      ? ''
      : 'No change that the proxy can make was shown to cure this.';
  const left = checks.filter(({ status, withFix }) => (withFix ?? status) === 'fault');
  const outcome =
    left.length === 0
      ? 'The failed checks were run again with it, and found no fault.'
      : `A fault remains in ${formatList(left.map(({ title }) => `“${title}”`))}.`;
  return [...changes.flatMap(({ label, note }) => [`${label}.`, note ?? []].flat()), outcome].join(' ');
}

/** `shows` picks the rows. */
export function checksTable(
  checks: readonly CheckRow[],
  shows: (check: CheckRow) => boolean = () => true,
): Blocks {
  const hasFix = checks.some(({ withFix }) => withFix !== null);
  const rows = checks.filter(shows).map((check) => {
    const { title, status, detail, sameCauseAs, withFix } = check;
    const root = checks.find(({ id }) => id === sameCauseAs);
    const isRepeat = checks.find((other) => other.detail === detail) !== check;
    const said = root ? [`Same cause as “${root.title}”.`, !isRepeat && [' ', quiet(detail)]] : detail;
    const after = withFix !== null && (withFix !== status || status === 'fault') && STATUS[withFix];
    return [title, STATUS[status], ...(hasFix ? [after] : []), said];
  });
  const head = ['Check', 'Result', ...(hasFix ? ['With the fix'] : []), 'Detail'];
  return rows.length > 0 && { kind: 'table', look: 'checks', head, rows };
}

/** A page starts with the fix. Text ends with it, where a terminal leaves the reader. */
export function diagnosisDocument(
  { summary, server: { name, ...facts }, checks, advice, fix, fixSummary }: SetUpCheck,
  { button, isApplied, note }: { button?: Button; isApplied?: boolean; note?: Words } = {},
): Blocks {
  const known = Object.entries(facts).map(([fact, text]) => text && `${fact} ${quote(text, 80)}`);
  const box = (...lead: Words[]): Blocks =>
    fix
      ? { kind: 'box', label: 'The fix', lines: [[lead, fixSummary]], button }
      : fixSummary !== '' && line(fixSummary);
  const table = checksTable(checks);
  const lasting = advice.length > 0 && [
    line(toned('strong', fix ? 'For a lasting cure, which was not tried:' : 'What to try:')),
    list(advice.map((text) => line(text))),
  ];
  return [
    line(toned('strong', 'Tokenscope doctor.'), ' ', summary),
    line('Server: ', joined(', ', [name ?? 'unknown', ...known]), '.', note),
    either(
      [box(toned('strong', isApplied ? 'Applied:' : 'The fix:'), ' '), table, lasting],
      [table, lasting, box()],
    ),
  ];
}
