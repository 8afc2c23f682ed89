import { readClientCall } from '../../../dialects/locate';
import type { ArgumentValue, Call } from '../../../dialects/types';
import { pathLabel } from '../../../dialects/values';
import type { RuleContext } from '../../rule';
import { remember } from '../../../base/remember';
import { parseRequest, type ParsedRequest, type Utterance } from '../../../apis/conversation';
import { describeArgument, type Argument } from './roles';

export interface TextArgument extends Argument {
  call: Call;
  callIndex: number;
  value: ArgumentValue;
  /** Such as `edits[0].path`. */
  label: string;
}

const SETTLED_LENGTH = 200;
const SHELL = /(?:^|[/\\])(?:(?:ba|z|da|k|fi)?sh|cmd|pwsh|powershell)(?:\.exe)?$/i;
const SCRIPT_FLAG = /^(?:-[a-z]{0,2}c|\/[ck]|-command)$/i;

function isText({ type, path, text }: ArgumentValue): boolean {
  return type !== 'literal' && path.length > 0 && text !== '';
}

/** A value that is still growing, or was cut off, is judged once its start can no longer turn out to be harmless. */
function isSettled({ closed, text }: ArgumentValue, turnEnded: boolean): boolean {
  return closed || text.length > SETTLED_LENGTH || (turnEnded && /\w\s+\S/.test(text));
}

/** The last item of `["bash", "-lc", "git status"]` is a command line of its own. */
function isShellScript({ values }: Call, at: number): boolean {
  const position = values[at]?.path.at(-1);
  if (typeof position !== 'number' || position === 0 || !SCRIPT_FLAG.test(values[at - 1]?.text ?? ''))
    return false;
  return [values[at - position], values[at - position - 1]].some((value) => value && SHELL.test(value.text));
}

/** Describes each place in a tool's arguments once, however many items an array has. */
function describer(
  tools: ParsedRequest['tools'],
): (call: Call, at: number, value: ArgumentValue) => Argument {
  const known = new Map<string, Argument>();
  return (call, at, { path }) => {
    if (isShellScript(call, at)) return { role: 'command', allowed: [] };
    const place = path.map((step) => (typeof step === 'number' ? Math.min(step, 8) : step));
    return remember(known, `${call.name}\0${place.join('\0')}`, () =>
      describeArgument(call.name, tools?.get(call.name), path),
    );
  };
}

function argumentsOf(
  calls: readonly Call[],
  tools: ParsedRequest['tools'],
  turnEnded: boolean,
): TextArgument[] {
  const describe = describer(tools);
  return calls.flatMap((call, callIndex) =>
    call.values.flatMap((value, at) =>
      isText(value) && isSettled(value, turnEnded)
        ? [{ ...describe(call, at, value), call, callIndex, value, label: pathLabel(value.path) }]
        : [],
    ),
  );
}

const ofTurn = new WeakMap<RuleContext, TextArgument[]>();

/** Every string in every call, at any depth. */
export function textArguments(context: RuleContext): readonly TextArgument[] {
  const { turn, evidence } = context;
  return remember(ofTurn, context, () =>
    argumentsOf(turn.calls, parseRequest(evidence.meantRequest).tools, turn.end !== null),
  );
}

export function earlierCall(said: Utterance): Call {
  return readClientCall({ id: '', name: said.kind === 'call' ? said.name : '', arguments: said.text }).call;
}

/** The strings of a call in the history. Their roles come from names alone, so they hold whatever tools are offered later. */
export function earlierArguments(said: Utterance): TextArgument[] {
  return argumentsOf([earlierCall(said)], null, true);
}
