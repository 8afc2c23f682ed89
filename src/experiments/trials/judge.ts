/** A finding as a test that holds across reruns, whose tokens and values differ. */
import { isFault } from '../../turn/summary';
import type { AnalysedTurn, Finding } from '../../turn/types';

/**
 * `right`: the reply is whole, does the same kind of thing, and has no fault. `other`: it lacks this fault but is not
 * right, as when it is cut, broken in another way or calls nothing. That shows neither the fault nor a cure.
 */
export type Judgement = 'faulty' | 'right' | 'other';

export function isSameFault(a: Finding, b: Finding): boolean {
  const sameTool = a.tool === null || b.tool === null || a.tool === b.tool;
  // Its kinds are different faults only where a rule has no place in the reply to go by.
  const sameKind = a.call !== null || a.kind === null || b.kind === null || a.kind === b.kind;
  return a.rule === b.rule && a.stray === b.stray && sameTool && sameKind;
}

/** A copy is right only if it is the original. Another name altogether raises no finding, but is no cure. */
export function holdsOriginal({ rule, emitted, meant }: Finding, { calls }: AnalysedTurn): boolean {
  if (rule !== 'altered-copy' || emitted === null || meant === null) return true;
  const written = new Set(emitted.split(/\s+/));
  const texts = calls.flatMap(({ values }) => values.map(({ text }) => text));
  return meant.split(/\s+/).every((word) => written.has(word) || texts.some((text) => text.includes(word)));
}

export function judge(finding: Finding, trial: AnalysedTurn): Judgement {
  const faults = trial.findings.filter(isFault);
  if ((isFault(finding) ? faults : trial.findings).some((other) => isSameFault(finding, other)))
    return 'faulty';
  const isWhole =
    trial.outcome === 'called' ||
    (trial.outcome === 'answered' && finding.call === null && finding.rule !== 'unparsed-call');
  const callsTool =
    finding.tool === null ||
    finding.emitted === null ||
    trial.calls.some(({ name }) => name === finding.tool);
  // A fault of the request as a whole, such as a tool that the server drops, says nothing about this call.
  const ofReply = faults.filter(({ call, range }) => call !== null || range !== null);
  return isWhole && callsTool && ofReply.length === 0 && holdsOriginal(finding, trial) ? 'right' : 'other';
}
