import { parseRequest } from '../../apis/conversation';
import { asObject } from '../../base/json';
import { quote } from '../../base/quote';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { editsOf, valuesInRole } from '../values/edits/edits';

/** Each call is compared with the first, and each edit sought in the conversation. */
const MOST_CALLS = 20;

function againstSetting({ turn, evidence }: RuleContext): DraftFinding | undefined {
  const request = evidence.clientRequest;
  const count = turn.message?.calls.length ?? 0;
  const setting =
    request?.parallel_tool_calls === false
      ? '`parallel_tool_calls: false`'
      : asObject(request?.tool_choice)?.disable_parallel_tool_use === true && '`disable_parallel_tool_use`';
  if (count < 2 || !setting) return undefined;
  return {
    severity: 'warning',
    kind: 'parallel-calls-off',
    cause: 'server',
    statement: `The client got ${count} calls, although its request has ${setting}`,
    call: turn.calls.length > 1 ? 1 : null,
    range: turn.calls[1]?.nameRange,
  };
}

/** An edit of a file that the same reply first asks to see, with a text that nothing has shown the model. */
function unseenResult({ turn, evidence }: RuleContext): DraftFinding | undefined {
  if (turn.end === null || turn.calls.length < 2 || evidence.meantRequest === undefined) return undefined;
  const { conversation } = parseRequest(evidence.meantRequest);
  const calls = turn.calls.slice(0, MOST_CALLS);
  const onlyNames = (file: string) => (call: (typeof calls)[number]) =>
    !call.inReasoning &&
    valuesInRole(call, 'path').some(({ text }) => text === file) &&
    call.values.filter(({ type }) => type !== 'literal').length === 1;
  for (const [index, call] of calls.entries()) {
    const earlier = calls.slice(0, index);
    const known = [...conversation, ...earlier.flatMap(({ values }) => values)];
    // A result may number its lines, so each is sought alone.
    const isShown = (line: string): boolean => known.some(({ text }) => text.includes(line.trim()));
    const edit = editsOf(call).find(
      ({ file, old }) => earlier.some(onlyNames(file)) && !old.split('\n').every(isShown),
    );
    if (edit === undefined) continue;
    return {
      severity: 'warning',
      kind: 'unseen-result',
      cause: 'model',
      statement: `The model edits ${quote(edit.file, 100)} in the same reply in which it asks to read it`,
      evidence: ['Nothing in the conversation holds the text to replace, so that is a guess.'],
      call: index,
      range: call.nameRange,
    };
  }
  return undefined;
}

export const extraCalls: Rule = {
  id: 'extra-calls',
  title: 'More calls came than should come at once',
  advice: [
    "Set a stop string at the call's closing marker, which ends the turn after one call.",
    'other-build',
  ],
  adviceByKind: {
    'unseen-result': [
      "Set a stop string at the call's closing marker, so that the model sees each result before its next call.",
    ],
  },
  unprovable: true,
  *check(context) {
    const finding = againstSetting(context) ?? unseenResult(context);
    if (finding) yield finding;
  },
};
