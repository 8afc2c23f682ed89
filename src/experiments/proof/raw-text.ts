/** Judges text as the model wrote it, with no server's parser in between. */
import { TurnAnalysis } from '../../analysis/analyse';
import { dialectById } from '../../dialects/registry';
import { header, type ExperimentRecord, type TraceRecord } from '../../trace/records';
import { isFault } from '../../turn/summary';
import type { AnalysedTurn, Finding } from '../../turn/types';
import { holdsOriginal } from '../trials/judge';

/** To lack the fault is not to be right: the call may be `broken` in another way, or `cut` before its end. */
export type Ending = 'faulty' | 'right' | 'broken' | 'cut';

const LONGEST_RUN = 4096;
const SPARE_TOKENS = 48;

function readAlone({ request, prompt, dialect }: AnalysedTurn, text: string): AnalysedTurn {
  const analysis = new TurnAnalysis({ dialect: dialectById(dialect)?.id });
  const records: TraceRecord[] = [header('import'), ...(request ? [request] : [])];
  if (prompt !== null) records.push({ type: 'prompt', text: prompt });
  records.push({ type: 'text', text }, { type: 'end', reason: 'complete' });
  for (const record of records) analysis.push(record);
  return analysis.result();
}

/** How the finding's call comes out with `written` in place of the turn's text from `offset` on. */
export function endingOf(
  turn: AnalysedTurn,
  finding: Finding,
  { offset, written, ended }: { offset: number; written: string; ended: boolean },
): Exclude<Ending, 'faulty'> {
  const alone = readAlone(turn, turn.text.slice(0, offset) + written);
  const call = finding.call === null ? undefined : alone.calls[finding.call];
  if (!ended && !call?.closed) return 'cut';
  const faults = alone.findings.filter(
    (other) =>
      isFault(other) &&
      (other.range === null ? other.call !== null : other.range.end > offset) &&
      (finding.call === null || other.call === finding.call),
  );
  const isThere = finding.call === null ? alone.outcome !== 'empty' : call?.closed === true;
  return isThere && faults.length === 0 && holdsOriginal(finding, alone) ? 'right' : 'broken';
}

/** Enough tokens to get from `start` to the end of the finding's call. */
export function tokensToEnd({ tokens, calls }: AnalysedTurn, { call }: Finding, start: number): number {
  const end = call === null ? undefined : calls[call]?.end;
  const last = (end === undefined ? null : tokens.indexAt(end - 1)) ?? tokens.count;
  return Math.min(LONGEST_RUN, 2 * Math.max(0, last - start) + SPARE_TOKENS);
}

export function runOf(label: string, text: string, ending: Ending): ExperimentRecord['runs'][number] {
  if (ending === 'cut') return { label: `${label} (cut before the call's end)`, text };
  return {
    label: ending === 'broken' ? `${label} (broken in another way)` : label,
    text,
    faulty: ending !== 'right',
  };
}
