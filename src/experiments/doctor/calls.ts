/** Judges a few short calls. What the model gets wrong by itself is no fault of the set-up, and no pass either. */
import { isDeepStrictEqual } from 'node:util';
import { asObject, parseJson } from '../../base/json';
import { plural, quote } from '../../base/quote';
import { ruleById } from '../../rules/registry';
import { isGreedy } from '../../turn/sampler';
import { isFault } from '../../turn/summary';
import type { AnalysedTurn, Finding } from '../../turn/types';
import { FEWEST_TO_BLAME } from '../trials/statistics';
import { type CheckResult, found, notChecked, passed } from './checks';
import { AWKWARD_VALUE, NESTED_VALUE, type ProbeId } from './requests';

/** One request's replies. */
export interface BothReplies {
  streamed: AnalysedTurn;
  unstreamed: AnalysedTurn;
}

function faultsOf(turn: AnalysedTurn): Finding[] {
  return turn.findings.filter((finding) => isFault(finding) && ruleById(finding.rule)?.liesIn !== 'prompt');
}

function isOfStack({ cause, rule, range, token }: Finding, turn: AnalysedTurn): boolean {
  if (ruleById(rule)?.reportsServerError) return true;
  // The limit is the doctor's own, so only damage before it counts.
  if (turn.outcome === 'cut' && (range === null || range.end >= turn.text.length)) return false;
  // A grammar that keeps the model from a wrong name or type is doing its job.
  if (ruleById(rule)?.findsForcedTokens || cause === 'model') return false;
  if (cause !== 'unknown') return true;
  // At temperature 0 only the stack can pass over the model's favourite, though a hidden grammar leaves open which part.
  const favourite = token === null ? undefined : turn.tokens.detail(token).candidates[0];
  return favourite !== undefined && !favourite.chosen && isGreedy(turn.settings);
}

function described({ rule, cause }: Finding): string {
  return `${ruleById(rule)?.title ?? 'A fault'} (\`${rule}\`, cause: ${cause}).`;
}

function received({ message }: AnalysedTurn): { name: string; arguments: unknown }[] {
  return (message?.calls ?? []).map((call) => ({
    name: call.name,
    arguments: parseJson(call.arguments) ?? call.arguments,
  }));
}

/** Whether a call of the kind came, and is known to be what the model wrote. */
function shows(id: ProbeId, turn: AnalysedTurn): boolean {
  if (turn.outcome !== 'called') return false;
  const calls = received(turn).map((call) => asObject(call.arguments) ?? {});
  if (id === 'call') return calls.length > 0;
  const values = calls.flatMap((call) => Object.values(call));
  if (
    id === 'awkward'
      ? values.includes(AWKWARD_VALUE)
      : calls.some((call) => isDeepStrictEqual(call, NESTED_VALUE))
  )
    return true;
  if (turn.textInferred || turn.delivery().comparison !== 'full') return false;
  return values.some((value) =>
    id === 'awkward'
      ? typeof value === 'string' && /["\\]/.test(value) && /[^ -~]/.test(value)
      : typeof value === 'object' && Object.keys(value ?? {}).length > 0,
  );
}

export function checkArrival(id: ProbeId, { streamed, unstreamed }: BothReplies): CheckResult {
  const turns = [streamed, unstreamed];
  const ofStack = turns.map((turn) => faultsOf(turn).filter((finding) => isOfStack(finding, turn)));
  const findings = ofStack.find((faults) => faults.length > 0);
  if (findings) return { status: 'fault', detail: [...new Set(findings.map(described))].join(' '), findings };
  if (turns.some(({ outcome }) => outcome === 'cut'))
    return notChecked('The reply reached its limit of tokens.');
  const [other] = turns.flatMap(faultsOf);
  if (other) {
    const detail = `The reply has a fault that may be the model's own: ${described(other)}`;
    return { ...notChecked(detail), findings: [{ ...other, severity: 'note' }] };
  }
  if (shows(id, streamed)) return passed();
  return notChecked(`The model ${id === 'call' ? 'made no call' : 'was not seen to write such a value'}.`);
}

/** Call IDs are random, and servers trim prose in one mode only. */
export function isSameReply(a: AnalysedTurn, b: AnalysedTurn): boolean {
  const [first, second] = [a, b].map((turn) => [
    received(turn),
    turn.outcome,
    turn.message?.content.trim(),
    turn.message?.reasoning.trim(),
  ]);
  return isDeepStrictEqual(first, second);
}

export function isComparable({ streamed, unstreamed }: BothReplies): boolean {
  const outcomes = [streamed.outcome, unstreamed.outcome];
  return outcomes.includes('called') && !outcomes.includes('cut');
}

export function isSteady([first, ...later]: readonly BothReplies[]): boolean {
  return later.every(
    (pair) =>
      first && isSameReply(first.streamed, pair.streamed) && isSameReply(first.unstreamed, pair.unstreamed),
  );
}

/** Even greedy replies can vary on a GPU, so a difference counts only if each mode keeps repeating itself. */
export function checkDifference(first: BothReplies, pairs: readonly BothReplies[]): CheckResult {
  if (!isSteady(pairs)) return notChecked('The replies vary from run to run, even at temperature 0.');
  if (pairs.length < FEWEST_TO_BLAME)
    return notChecked(
      `They differed ${plural(pairs.length, 'time')}, and no requests were left to rule out chance.`,
    );
  const [streamed, unstreamed] = [first.streamed, first.unstreamed].map(received);
  const inCalls = !isDeepStrictEqual(streamed, unstreamed);
  return found({
    rule: 'stream-difference',
    kind: inCalls ? 'calls' : 'prose',
    severity: inCalls ? 'error' : 'note',
    cause: 'server',
    statement: `The same request gives other ${inCalls ? 'calls' : 'prose, though the same calls,'} streamed than unstreamed, ${pairs.length} times in a row`,
    evidence: [`Streamed: ${quoted(streamed)}.`, `Unstreamed: ${quoted(unstreamed)}.`],
    advice: 'Have the agent use the mode that works, or use another build of the server.',
  });
}

function quoted(calls: unknown): string {
  return quote(JSON.stringify(calls), 300);
}
