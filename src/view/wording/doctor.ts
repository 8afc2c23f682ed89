/** The doctor's result in words that are fit for an issue: no address, path, key or text of the request. */
import { plural, quote } from '../../base/quote';
import { isFault } from '../../turn/summary';
import type { Finding } from '../../turn/types';
import { type Blocks, joined, line, list, quiet, toned, type Words } from '../document';

interface Check {
  title: string;
  status: 'passed' | 'fault' | 'not-checked';
  detail: string;
}

export interface CheckedServer {
  name?: string;
  build?: string;
  model?: string;
  format?: string;
}

interface Diagnosis {
  summary: string;
  server: CheckedServer;
  checks: Check[];
  findings: Pick<Finding, 'severity' | 'advice'>[];
}

const STATUS: Record<Check['status'], Words> = {
  passed: toned('good', { kind: 'icon', name: 'pass' }, 'passed'),
  fault: toned('error', { kind: 'icon', name: 'error' }, 'fault'),
  'not-checked': quiet('not checked'),
};

export function summaryOf(checks: Check[], sawCall: boolean): string {
  const count = (wanted: Check['status']): number => checks.filter(({ status }) => status === wanted).length;
  const faultless = sawCall ? 'No fault found' : 'Could not check, as no call came';
  const lead = count('fault') > 0 ? `${plural(count('fault'), 'check')} found a fault` : faultless;
  const unchecked = count('not-checked') > 0 ? `, ${count('not-checked')} not checked` : '';
  return `${lead}: ${count('passed')} of ${checks.length} passed${unchecked}.`;
}

export function diagnosisDocument({
  summary,
  server: { name, ...facts },
  checks,
  findings,
}: Diagnosis): Blocks {
  const known = Object.entries(facts).map(([fact, text]) => text && `${fact} ${quote(text, 80)}`);
  const advice = new Set(findings.filter(isFault).flatMap((finding) => finding.advice ?? []));
  const rows = checks.map(({ title, status, detail }) => [title, STATUS[status], detail]);
  return [
    line(toned('strong', 'Tokenscope doctor.'), ' ', summary),
    line('Server: ', joined(', ', [name ?? 'unknown', ...known]), '.'),
    { kind: 'table', look: 'checks', head: ['Check', 'Result', 'Detail'], rows },
    list([...advice].map((text) => line(text))),
  ];
}
