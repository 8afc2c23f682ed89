/** The doctor's result as Markdown for an issue. It holds no address, path, key or text of the request. */
import { asString } from '../../base/json';
import { plural } from '../../base/quote';
import { cell, sentence, table } from '../../report/markdown';
import { SERVER_NAMES } from '../../trace/records';
import { isFault } from '../../turn/summary';
import type { AnalysedTurn } from '../../turn/types';
import type { CheckId, CheckResult } from './checks';

export interface Check extends CheckResult {
  id: CheckId;
  title: string;
}

const STATUS = { passed: 'passed', fault: '**fault**', 'not-checked': 'not checked' };

export function summaryOf(checks: Check[]): string {
  const count = (wanted: Check['status']): number => checks.filter(({ status }) => status === wanted).length;
  const lead = count('fault') > 0 ? `${plural(count('fault'), 'check')} found a fault` : 'No fault found';
  const unchecked = count('not-checked') > 0 ? `, ${count('not-checked')} not checked` : '';
  return `${lead}: ${count('passed')} of ${checks.length} passed${unchecked}.`;
}

function setUpLine(turn: AnalysedTurn | undefined): string {
  const server = turn?.server;
  const facts = {
    build: server?.build,
    model: server?.model?.replace(/^.*[\\/]/s, ''),
    format: asString(turn?.settings.chat_format),
  };
  const known = Object.entries(facts).flatMap(([name, text]) => (text ? [`${name} ${cell(text, 80)}`] : []));
  return `Server: ${[SERVER_NAMES[server?.flavor ?? 'unknown'], ...known].join(', ')}.`;
}

export function markdownOf(checks: Check[], summary: string, turn: AnalysedTurn | undefined): string {
  // A bar ends a cell even inside a code span.
  const rows = checks.map(({ title, status, detail }) => [
    title,
    STATUS[status],
    sentence(detail.replaceAll('|', '¦')),
  ]);
  const advice = checks.flatMap(({ findings }) =>
    findings.filter(isFault).flatMap((one) => one.advice ?? []),
  );
  return [
    `**Tokenscope doctor.** ${summary}`,
    setUpLine(turn),
    table(['Check', 'Result', 'Detail'], rows),
    ...(advice.length > 0 ? [[...new Set(advice)].map((line) => `- ${sentence(line)}`).join('\n')] : []),
  ].join('\n\n');
}
