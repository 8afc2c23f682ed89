/** The failures that are the call's fault. A test that fails, or a look for a file that may not exist, is only work. */
import { parseRequest } from '../../apis/conversation';
import { quote } from '../../base/quote';
import type { CallResult } from '../../conversation/history';
import { pathLabel } from '../../dialects/values';
import type { ArgumentValue, Call } from '../../dialects/types';
import { callName } from '../../turn/calls';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { editsOf, valuesInRole } from '../values/edits/edits';
import {
  absencesIn,
  complains,
  faultsArgument,
  lacksText,
  openingOf,
  saysNoSuch,
  wasStopped,
} from './complaints';
import { pathsIn, rightPath } from './right-path';

/** One search of the conversation each. */
const MAX_PATHS = 10;

function at({ path, start, end }: ArgumentValue): Pick<DraftFinding, 'argument' | 'range'> {
  return { argument: pathLabel(path), range: { start, end } };
}

function* missingPaths(
  call: Call,
  result: CallResult,
): Generator<{ value: ArgumentValue; path: string; line: string }> {
  const opening = openingOf(result);
  const paths = valuesInRole(call, 'path');
  const lines = absencesIn(result);
  // Some agents do not repeat the path.
  for (const value of saysNoSuch(opening) ? paths : [])
    if (paths.length === 1 || opening.includes(value.text)) yield { value, path: value.text, line: opening };
  for (const value of valuesInRole(call, 'command')) {
    for (const path of new Set(pathsIn(value.text))) {
      const line = lines.find((line) => line.includes(path));
      if (line !== undefined) yield { value, path, line };
    }
  }
}

function wrongPath(
  { evidence }: RuleContext,
  call: Call,
  result: CallResult,
  mustExist: boolean,
): DraftFinding | undefined {
  for (const { value, path, line } of [...missingPaths(call, result)].slice(0, MAX_PATHS)) {
    const right = rightPath(parseRequest(evidence.meantRequest), path, mustExist);
    if (right === undefined) continue;
    return {
      ...at(value),
      severity: 'warning',
      kind: 'wrong-path',
      statement: `There is no ${quote(path, 100)}, but the conversation names ${quote(right, 100)}`,
      evidence: [`The tool answered ${quote(line.trim(), 160)}.`],
      emitted: value.text,
      meant: value.text.replace(path, () => right),
    };
  }
  return undefined;
}

function faultOf(context: RuleContext, call: Call, result: CallResult): DraftFinding | undefined {
  const edits = editsOf(call);
  const isEdit = edits.length > 0 || /^\w*patch\w* verification failed/.test(result.output);
  const misplaced = wrongPath(context, call, result, isEdit);
  // What a command made of its arguments is its own affair.
  if (misplaced || !complains(result) || result.exitCode !== null) return misplaced;
  const opening = openingOf(result);
  const evidence = [`The tool answered ${quote(opening, 160)}.`];
  const [edit, another] = edits;
  if (isEdit && lacksText(result) && !saysNoSuch(opening)) {
    return {
      ...(edit && !another && at(edit.value)),
      ...{ severity: 'warning', kind: 'text-not-found', evidence },
      statement: `The text to replace is not in ${edit?.file ? quote(edit.file, 100) : 'the file'}`,
    };
  }
  if (wasStopped(result)) return undefined;
  const isCommand = valuesInRole(call, 'command').length === call.values.length;
  if (isEdit || result.refused || (faultsArgument(result) && !isCommand))
    return {
      severity: 'warning',
      kind: 'refused',
      statement: `${callName(call)} was refused`,
      remark: `the tool answered ${quote(opening, 100)}`,
      range: call.nameRange,
    };
  return undefined;
}

export const failedCall: Rule = {
  id: 'failed-call',
  title: 'The call could not be run',
  advice: [
    "Check that the tool's schema and description reach the prompt.",
    'lower-temperature',
    'better-model',
  ],
  adviceByKind: {
    'text-not-found': [
      'Have the model read the file, and wait for the result, before it edits.',
      'penalties-off',
    ],
    'wrong-path': ['penalties-off', 'lower-temperature', 'better-model'],
  },
  followsAnyFault: true,
  unprovable: true,
  needsResult: (result) =>
    result.failed !== false &&
    ((result.exitCode === null && complains(result)) || absencesIn(result).length > 0),
  *checkResult(context, call, result) {
    const fault = faultOf(context, call, result);
    if (fault) yield fault;
  },
};
