/** Counts of trials in words. */
import { type Count, interval } from '../../base/interval';
import { formatCount, percent } from '../../base/quote';
import { type Blocks, either, line, quiet, section, type Words } from '../document';

export interface RateRow extends Count {
  label: string;
  details: Words[];
}

export function countText({ faults, trials }: Count): string {
  return `${formatCount(faults)} of ${formatCount(trials)}`;
}

function intervalText(count: Count): string {
  return interval(count).map(percent).join(' to ');
}

export function rateText(count: Count): string {
  if (count.trials === 0) return 'no trials';
  return `${countText(count)} (${percent(count.faults / count.trials)}; 95% interval ${intervalText(count)})`;
}

/** Completes "The request …". */
export function reproductionText(count: (Count & { elsewhere?: boolean }) | null): string {
  if (count === null) return 'has not been run';
  const runs = `${countText(count)} runs${count.elsewhere ? ' on another server than the turn’s' : ''}`;
  return count.faults > 0 ? `reproduced the fault in ${runs}` : `did not reproduce the fault: ${runs} had it`;
}

function tableRow(row: RateRow): Words[] {
  const name = [row.label, row.details.map((detail) => quiet(detail))];
  if (row.trials === 0) return [name, rateText(row)];
  const share = row.faults / row.trials;
  return [
    name,
    countText(row),
    percent(share),
    intervalText(row),
    { kind: 'bar', share, interval: interval(row) },
  ];
}

export function ratesDocument(rows: RateRow[]): Blocks {
  const head = ['', 'Faulty', 'Rate', '95% interval', ''];
  return either(
    rows.length > 0 && { kind: 'table', look: 'rates', label: 'Rates', head, rows: rows.map(tableRow) },
    rows.map((row) =>
      section(
        row.label,
        line(`any fault: ${rateText(row)}`),
        row.details.map((detail) => line(detail)),
      ),
    ),
  );
}

interface ShownTally {
  findings: (Count & { rule: string; example: string })[];
  outcomes: Partial<Record<string, number>>;
  uncheckedMessages: string[];
}

export function ruleRateText(found: Count & { rule: string }): string {
  return `${found.rule}: ${rateText(found)}`;
}

/** All that is known of one side just after its trials. A trace keeps only each rule's rate. */
export function tallyDetails({ findings, outcomes, uncheckedMessages }: ShownTally): Words[] {
  const ended = Object.entries(outcomes).map(([outcome, count = 0]) => `${count} ${outcome}`);
  return [
    ...findings.flatMap((found) => [ruleRateText(found), quiet(`  ${found.example}`)]),
    ...(ended.length > 0 ? [`outcomes: ${ended.join(', ')}`] : []),
    ...uncheckedMessages.map((message) => quiet(message)),
  ];
}
