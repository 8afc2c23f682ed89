/** A call's result is evidence: a failure that names a suspect value confirms the finding, and a success clears it. */
import { quote } from '../../base/quote';
import type { CallDigest, CallResult } from '../../conversation/history';
import type { Cause, Finding } from '../../turn/types';
import { isForcedToken } from '../group';
import { absencesIn, complains, openingOf } from './complaints';

/** The tokens, or the text beside the parsed call, show these. */
const SHOWN: readonly Cause[] = ['grammar', 'sampler', 'parser', 'server'];
/** A tool writes such a text into a file as readily as a sound one. */
const SPOIL_TEXT = ['double-encoded', 'leaked-marker'];

/** The line of the result that complains of the value's first word. */
function complaintOf(value: string, result: CallResult): string | undefined {
  const [word = ''] = value.trim().slice(0, 60).split(/\s/);
  const lines = [...absencesIn(result), ...(complains(result) ? [openingOf(result)] : [])];
  return word === '' ? undefined : lines.find((line) => line.includes(word));
}

/** `all` are the findings of the turn, also those that its results gave. */
export function weighed(
  finding: Finding,
  all: readonly Finding[],
  call: CallDigest,
  result: CallResult,
): Finding {
  const { emitted, argument, severity, evidence } = finding;
  if (emitted === null || argument === null || severity === 'note') return finding;
  const ofValue = all.filter((other) => other.call === finding.call && other.argument === argument);
  const complaint = complaintOf(emitted, result);
  const answered = (line: string): string[] => [`The tool answered ${quote(line.trim(), 160)}.`, ...evidence];
  if (ofValue.some(({ rule }) => rule === 'failed-call')) return { ...finding, severity: 'error' };
  if (complaint !== undefined) return { ...finding, severity: 'error', evidence: answered(complaint) };
  // A failure that does not name the value may have another reason.
  if (complains(result)) return { ...finding, evidence: answered(openingOf(result)) };

  const isForced = all.some(
    (other) => other.under === finding.id && isForcedToken(other) && other.severity !== 'note',
  );
  if (finding.proven || isForced || SHOWN.includes(finding.cause)) return finding;
  // A call with one text writes nothing, so a wrong value would have made it fail. So would a wrong text to replace.
  const isPlain = call.texts.length === 1 || finding.kind === 'edit-text';
  if (result.failed === false) {
    const mayLast = !isPlain && (severity === 'error' || SPOIL_TEXT.includes(finding.rule));
    return {
      ...finding,
      severity: mayLast ? 'warning' : 'note',
      evidence: [...evidence, 'The call succeeded.'],
    };
  }
  return {
    ...finding,
    severity: severity === 'warning' && isPlain && result.output.trim() !== '' ? 'note' : 'warning',
    evidence: [
      ...evidence,
      'The result does not complain of it, though the agent does not say that the call succeeded.',
    ],
  };
}
