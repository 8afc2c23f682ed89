import { mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../../scripts/paths';
import { recordLine, type ExperimentRecord } from '../../../src/trace/records';

export const TRACE = readFileSync(join(ROOT, 'media', 'demo', 'dot-prefix.tokens.jsonl'), 'utf8');
export const UNENDED = TRACE.slice(0, TRACE.indexOf('{"type":"end"'));
export const HOUR_MS = 60 * 60 * 1000;

export const experiment = (summary: string): ExperimentRecord => ({
  type: 'experiment',
  kind: 'branch',
  token: 0,
  lead: '',
  runs: [],
  summary,
});
export const noteLine = (message: string) => recordLine({ type: 'note', code: 'padding', message });

const stamp = (day: number, second = 0) =>
  new Date(Date.UTC(2025, 0, day, 12, 0, second)).toISOString().replace(/[:.]/g, '-');

export function captureIn(root: string, day = 1): string {
  const folder = join(root, `${stamp(day)}_localhost_8080`);
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** A turn under the name that the recorder would give it. */
export function turnIn(folder: string, second: number, content: string | Buffer = TRACE, ageMs = HOUR_MS) {
  const file = join(folder, `${stamp(1, second)}.tokens.jsonl`);
  writeFileSync(file, content, { mode: 0o600 });
  const time = new Date(Date.now() - ageMs);
  utimesSync(file, time, time);
  return file;
}
