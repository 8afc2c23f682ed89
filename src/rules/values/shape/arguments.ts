import { readClientCall } from '../../../dialects/locate';
import type { ArgumentValue, Call } from '../../../dialects/types';
import { pathLabel } from '../../../dialects/values';
import type { RuleContext } from '../../rule';
import { remember } from '../copies/per-request';
import { parseRequest, type ParsedRequest } from '../../../apis/conversation';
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
function describer({ tools }: ParsedRequest): (call: Call, at: number, value: ArgumentValue) => Argument {
  const known = new Map<string, Argument>();
  return (call, at, { path }) => {
    if (isShellScript(call, at)) return { role: 'command', allowed: [] };
    const place = path.map((step) => (typeof step === 'number' ? Math.min(step, 8) : step));
    return remember(known, `${call.name}\0${place.join('\0')}`, () =>
      describeArgument(call.name, tools?.get(call.name), path),
    );
  };
}

const ofTurn = new WeakMap<RuleContext, TextArgument[]>();

/** Every string in every call, at any depth. */
export function textArguments(context: RuleContext): readonly TextArgument[] {
  let found = ofTurn.get(context);
  if (found) return found;
  const describe = describer(parseRequest(context.evidence.requestBody));
  found = context.turn.calls.flatMap((call, callIndex) =>
    call.values.flatMap((value, at) =>
      isText(value) && isSettled(value, context.turn.end !== null)
        ? [{ ...describe(call, at, value), call, callIndex, value, label: pathLabel(value.path) }]
        : [],
    ),
  );
  ofTurn.set(context, found);
  return found;
}

/** The strings of each call in the request's history. */
export function* earlierCalls(request: ParsedRequest): Generator<{ argument: Argument; text: string }[]> {
  const describe = describer(request);
  for (const said of request.conversation) {
    if (said.kind !== 'call') continue;
    const { call } = readClientCall({ id: said.id, name: said.name, arguments: said.text });
    yield call.values.flatMap((value, at) =>
      isText(value) ? [{ argument: describe(call, at, value), text: value.text }] : [],
    );
  }
}
