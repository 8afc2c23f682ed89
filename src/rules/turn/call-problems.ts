/** For the rules that report what a scanner found wrong inside a call. */
import type { Call, CallProblem } from '../../dialects/types';
import { callName } from '../../turn/calls';
import { atText } from '../causes/choice';
import type { DraftFinding, RuleContext } from '../rule';

export const BROKEN_CALL_CONSEQUENCES = [
  'truncated-call',
  'unparsed-call',
  'invalid-json',
  'schema-violation',
  'unknown-tool',
  'leaked-marker',
  'stream-protocol',
  'server-error',
];

export function problemFinding(
  context: RuleContext,
  call: Call,
  index: number,
  problem: CallProblem,
): DraftFinding {
  const statement = `${callName(call)} ${problem.message}`;
  return { kind: problem.kind, severity: 'error', statement, call: index, ...atText(context, problem) };
}

/** One for each call, since later problems mostly follow from the first. */
export function* firstProblems(context: RuleContext, kind: CallProblem['kind']): Generator<DraftFinding> {
  for (const [index, call] of context.turn.calls.entries()) {
    const problem = call.problems.find((found) => found.kind === kind);
    if (problem) yield problemFinding(context, call, index, problem);
  }
}
