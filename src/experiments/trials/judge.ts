/** A finding as a test that holds across reruns, whose tokens and values differ. */
import { errorKind, type ErrorKind } from '../../apis/error-kinds';
import { isOfDelivery } from '../../rules/mends';
import { ruleById } from '../../rules/registry';
import { groupShown } from '../../rules/run';
import { asDelivered } from '../../turn/delivered';
import type { AnalysisOptions } from '../../turn/options';
import { BAD_OUTCOMES, isFault } from '../../turn/summary';
import type { AnalysedTurn, Finding, TurnFailure } from '../../turn/types';
import type { Judgement } from './trial';

export const OTHER_FAULT: Judgement = { outcome: 'nothing', reason: 'other-fault' };
/** The model wrote a reply, and the server could not make a message of it. */
const OF_REPLIES: readonly (ErrorKind | undefined)[] = [
  'gave-up',
  'split-character',
  'no-such-tool',
  'refused-call',
  'wrong-arguments',
];

/** What came in place of a reply. An error about what the model wrote is a faulty reply, and not one of these. */
export function noReply({ failure, message, text }: AnalysedTurn): TurnFailure | undefined {
  if (failure === null) return message === null && text === '' ? { status: 200, words: '' } : undefined;
  const kind = errorKind(failure.words);
  const blamesRequest = Math.floor((failure.status ?? 0) / 100) === 4;
  const isOfReply = OF_REPLIES.includes(kind) || (kind === 'grammar' && text !== '');
  return isOfReply && !blamesRequest ? undefined : failure;
}

/** The server has said what is wrong with the request, so it would say the same again. */
export function isFinalRefusal({ failure }: AnalysedTurn): boolean {
  return failure?.status === 400 && errorKind(failure.words) !== undefined;
}

/** The same for two turns that got no reply for one reason. */
export function failureKey(turn: AnalysedTurn): string | undefined {
  const failure = noReply(turn);
  return (
    failure && (errorKind(failure.words) ?? (failure.words.replace(/\d+/g, '0') || String(failure.status)))
  );
}

export function isSameFault(a: Finding, b: Finding): boolean {
  const sameTool = a.tool === null || b.tool === null || a.tool === b.tool;
  // Its kinds are different faults only where a rule has no place in the reply to go by.
  const sameKind = a.call !== null || a.kind === null || b.kind === null || a.kind === b.kind;
  return a.rule === b.rule && a.stray === b.stray && sameTool && sameKind;
}

/** A copy is right only if it is the original. Another name altogether raises no finding, but is no cure. */
export function holdsMeant(
  { rule, emitted, meant }: Finding,
  { calls }: Pick<AnalysedTurn, 'calls'>,
): boolean {
  if (ruleById(rule)?.rightNeeds !== 'meant' || emitted === null || meant === null) return true;
  const written = new Set(emitted.split(/\s+/));
  const texts = calls.flatMap(({ values }) => values.map(({ text }) => text));
  return meant.split(/\s+/).every((word) => written.has(word) || texts.some((text) => text.includes(word)));
}

/** A reply is right if it is whole, does the same kind of thing, and has no fault. */
export function judge(finding: Finding, trial: AnalysedTurn, allowsText = false): Judgement {
  const { findings, calls, outcome } = asDelivered(trial);
  const faults = findings.filter((one) => isFault(one) && !(allowsText && isOfDelivery(one)));
  if ((isFault(finding) ? faults : findings).some((other) => isSameFault(finding, other)))
    return { outcome: 'fault' };
  const mayAnswer = finding.call === null && ruleById(finding.rule)?.rightNeeds !== 'call';
  const isCallAsText = allowsText && calls.length > 0 && calls.every(({ closed }) => closed);
  const isWhole = outcome === 'called' || (outcome === 'answered' && (mayAnswer || isCallAsText));
  // Where the name was the fault, a right reply has another.
  const namesTool =
    finding.tool !== null && finding.emitted !== null && ruleById(finding.rule)?.liesIn !== 'name';
  const callsTool = !namesTool || calls.some(({ name }) => name === finding.tool);
  // A fault of the request as a whole, such as a tool that the server drops, says nothing about this call.
  const isSound = faults.every(({ call, range }) => call === null && range === null);
  return isWhole && callsTool && isSound && holdsMeant(finding, { calls })
    ? { outcome: 'right' }
    : OTHER_FAULT;
}

/** A message for each rule that found a fault, or for an outcome that is bad by itself. */
export function faultsIn(turn: AnalysedTurn, options: AnalysisOptions = {}): Map<string, string> {
  const got = asDelivered(turn);
  const shown = groupShown(got.findings, options).filter(isFault);
  const faults = new Map(shown.map(({ rule, message }) => [rule, message]));
  const outcome = got.outcome ?? 'failed';
  const bad = BAD_OUTCOMES[outcome];
  return faults.size === 0 && bad ? faults.set(outcome, `The turn's outcome: ${bad}.`) : faults;
}
