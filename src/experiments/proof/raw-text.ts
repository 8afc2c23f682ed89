/** Judges text as the model wrote it, with no server's parser in between. */
import { TurnAnalysis } from '../../analysis/analyse';
import { dialectById } from '../../dialects/registry';
import { ruleById } from '../../rules/registry';
import { header, type TraceRecord } from '../../trace/records';
import { isFault } from '../../turn/summary';
import type { AnalysedTurn, Cause, Finding } from '../../turn/types';
import { holdsMeant, isSameFault } from '../trials/judge';

/** To lack the fault is not to be right: the call may be `broken` in another way, or `cut` before its end. */
export type CallEnding = 'faulty' | 'right' | 'broken' | 'cut';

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
): Exclude<CallEnding, 'faulty'> {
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
  return isThere && faults.length === 0 && holdsMeant(finding, alone) ? 'right' : 'broken';
}

/** Some faults need no cure to be placed, since both what goes into the layer and what comes out of it are seen. */
export function layerSeenIn(trial: AnalysedTurn, finding: Finding): Cause | undefined {
  const again = trial.findings.find((other) => isSameFault(finding, other));
  if (again === undefined || again.cause === 'unknown') return undefined;
  if (ruleById(again.rule)?.liesIn === 'prompt') return again.cause;
  const written = { offset: 0, written: trial.text, ended: true };
  return again.cause === 'parser' && endingOf(trial, again, written) === 'right' ? 'parser' : undefined;
}

/** Enough tokens to get from `start` to the end of the finding's call. */
export function tokensToEnd({ tokens, calls }: AnalysedTurn, { call }: Finding, start: number): number {
  const end = call === null ? undefined : calls[call]?.end;
  const last = (end === undefined ? null : tokens.indexAt(end - 1)) ?? tokens.count;
  return Math.min(LONGEST_RUN, 2 * Math.max(0, last - start) + SPARE_TOKENS);
}
