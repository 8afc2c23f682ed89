/** A call's result is evidence: a failure confirms a finding about one of its values, and a success weakens it. */
import { quote } from '../../base/quote';
import { failureIn } from '../../conversation/results';
import type { Finding } from '../../turn/types';

/** `isPlain`: the call has one text only, so it writes nothing, and a wrong value would have made it fail. */
export function withResult(finding: Finding, result: string | null, isPlain: boolean): Finding {
  if (result === null || finding.emitted === null || finding.severity === 'note') return finding;
  const failure = failureIn(result);
  if (failure !== null) {
    const evidence = [`The tool answered ${quote(failure, 160)}.`, ...finding.evidence];
    const [word = ''] = finding.emitted.trim().split(/\s/);
    // A failure that does not name the value may have another reason.
    const confirms = word !== '' && failure.includes(word.slice(0, 60));
    return { ...finding, evidence, severity: confirms ? 'error' : finding.severity };
  }
  // What the tokens show stands, whatever the tool made of it.
  if (finding.proven || finding.cause === 'grammar' || finding.cause === 'parser') return finding;
  const severity = finding.severity === 'warning' && isPlain && result.trim() !== '' ? 'note' : 'warning';
  return { ...finding, severity, evidence: [...finding.evidence, "The tool's result shows no error."] };
}
