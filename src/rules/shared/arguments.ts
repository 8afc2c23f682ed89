import type { ArgumentValue, Call } from '../../dialects/types';
import { pathLabel } from '../../dialects/values';
import type { RuleContext } from '../rule';
import { parseRequest } from './request';
import { describeArgument, type Argument } from './roles';

export interface TextArgument extends Argument {
  call: Call;
  callIndex: number;
  value: ArgumentValue;
  /** Such as `edits[0].path`. */
  label: string;
}

/** A value that is still growing is judged once its start can no longer turn out to be harmless. */
const SETTLED_LENGTH = 200;

/** Every string in every call, at any depth. */
export function* textArguments({ turn, evidence }: RuleContext): Generator<TextArgument> {
  const { tools } = parseRequest(evidence.requestBody);
  for (const [callIndex, call] of turn.calls.entries()) {
    for (const value of call.values) {
      const settled = value.closed || value.text.length > SETTLED_LENGTH;
      if (value.type === 'literal' || value.path.length === 0 || value.text === '' || !settled) continue;
      const argument = describeArgument(call.name, tools?.get(call.name), value.path);
      yield { ...argument, call, callIndex, value, label: pathLabel(value.path) };
    }
  }
}
