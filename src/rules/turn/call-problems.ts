/** For the rules that report what a scanner found wrong inside a call. */
import { asArray, asString } from '../../base/json';
import { quote } from '../../base/quote';
import type { Dialect } from '../../dialects/dialect';
import { dialectOfServer } from '../../dialects/registry';
import type { ArgumentValue, Call, CallProblem } from '../../dialects/types';
import { offeredTools } from '../../turn/dialect-choice';
import { callName, isCutOff } from '../../turn/calls';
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

function serversDialect({ turn }: RuleContext): Dialect | undefined {
  return dialectOfServer(asString(turn.settings.chat_format) ?? '', turn.server?.template ?? '');
}

export function problemFinding(
  context: RuleContext,
  call: Call,
  index: number,
  problem: CallProblem,
): DraftFinding {
  const statement = `${callName(call)} ${problem.message}`;
  const { range, ...choice } = atText(context, problem);
  // Under a dialect that is only a guess, the token may be right, whoever chose it.
  const isSure = context.reading.showsDialect || serversDialect(context)?.id === context.turn.dialect;
  return { kind: problem.kind, severity: 'error', statement, call: index, range, ...(isSure && choice) };
}

/** One for each call, since later problems mostly follow from the first. */
export function* firstProblems(context: RuleContext, kind: CallProblem['kind']): Generator<DraftFinding> {
  for (const [index, call] of context.turn.calls.entries()) {
    const problem = call.problems.find((found) => found.kind === kind);
    if (problem) yield problemFinding(context, call, index, problem);
  }
}

/** A sentence on why a parser may rightly have refused the call. Nothing if the model's text was sound. */
export function whyNotSound(context: RuleContext, call: Call): string | undefined {
  const { turn, evidence, reading } = context;
  const [problem] = call.problems;
  if (problem) return `The call ${problem.message}.`;
  if (!call.closed) return 'The call is not whole.';
  const expected = serversDialect(context);
  if (expected && expected.id !== turn.dialect)
    return `The server expects the ${quote(expected.id)} dialect, and the model wrote ${quote(turn.dialect)}.`;
  const { calls, bareModels } = reading.dialect ?? {};
  const mayBeBare = bareModels && (expected !== undefined || bareModels.test(turn.server?.model ?? ''));
  if (calls && !mayBeBare && !calls.openers.some((opener) => turn.text.includes(opener)))
    return 'The call has no marker, and nothing shows that the server expects that of this model.';
  const tools = offeredTools(evidence);
  if (tools && !tools.has(call.name)) return `The request offers no tool ${quote(call.name)}.`;
  const required = asArray(tools?.get(call.name)?.schema?.required).map(String);
  const absent = required.find((key) => !Object.hasOwn(call.arguments, key));
  return absent === undefined ? undefined : `The call lacks the required argument ${quote(absent)}.`;
}

const ENDS_ARGUMENTS = /\}(?:\s|\]|<[^<>]{1,40}>)*$/;

/** A string that lacks only its closing quote takes in the arguments' last brace. Nothing was cut off then. */
export function unquotedEnd({ turn }: RuleContext, call: Call): ArgumentValue | undefined {
  const value = call.values.at(-1);
  if (!isCutOff(call) || value?.type !== 'string' || value.closed) return undefined;
  const reason = turn.message?.finishReason;
  const spareBrace = value.text.split('}').length > value.text.split('{').length;
  const ended =
    reason === 'stop' || reason === 'tool_calls' || (!turn.message && value.text.trimEnd().endsWith('>'));
  return ended && spareBrace && ENDS_ARGUMENTS.test(value.text.slice(-200)) ? value : undefined;
}
