import { DIALECTS } from '../../dialects/registry';
import { asString, isObject, parseJson } from '../../base/json';
import { plural, quote } from '../../base/quote';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { parseRequest, type Utterance } from '../../apis/conversation';

type EarlierCall = Extract<Utterance, { kind: 'call' }>;

function others(calls: readonly unknown[]): string {
  return calls.length > 1 ? ` (${plural(calls.length, 'call')} in all)` : '';
}

function* invalidCalls(calls: EarlierCall[]): Generator<DraftFinding> {
  const invalid = calls.filter(
    ({ name, text }) => name === '' || (text.trim() !== '' && !isObject(parseJson(text))),
  );
  const [first] = invalid;
  if (first === undefined) return;
  const fault =
    first.name === '' ? 'names no tool' : `to ${quote(first.name)} has arguments that are not a JSON object`;
  yield {
    severity: 'warning',
    cause: 'client',
    kind: 'invalid-call',
    statement: `An earlier call in the request ${fault}${others(invalid)}`,
    evidence: [
      `Its arguments are ${quote(first.text, 200)}.`,
      'Servers refuse such a request, or the model learns from the broken call.',
    ],
  };
}

function* foreignIds(
  { turn, evidence, reading }: RuleContext,
  calls: EarlierCall[],
): Generator<DraftFinding> {
  const model = `${turn.server?.model ?? ''} ${asString(evidence.requestBody?.model) ?? ''}`;
  const form = (reading.dialect ?? DIALECTS.find(({ callId }) => callId?.model.test(model)))?.callId;
  const foreign = calls.filter(({ id }) => id !== '' && form?.pattern.test(id) === false);
  const [first] = foreign;
  if (first === undefined || form === undefined) return;
  // Many templates write an ID of their own, so the model never sees this one in a call.
  const openers = reading.dialect?.calls.openers ?? [];
  const shown =
    turn.prompt === null
      ? !turn.server?.template
      : openers.some((opener) => turn.prompt?.includes(opener + first.id));
  yield {
    severity: shown ? 'warning' : 'note',
    cause: 'client',
    kind: 'foreign-id',
    statement: `An earlier call has the ID ${quote(first.id)}, where the model knows only IDs like ${quote(form.example)}${others(foreign)}`,
    evidence: ['Pass each ID back as the server gave it.'],
  };
}

export const brokenHistory: Rule = {
  id: 'broken-history',
  title: 'An earlier call in the request is broken',
  advice: "Make the client send back each call with the server's ID, followed by its result.",
  consequences: ['server-error'],
  *check(context) {
    const calls = parseRequest(context.evidence.requestBody).conversation.filter(
      (said) => said.kind === 'call',
    );
    yield* invalidCalls(calls);
    yield* foreignIds(context, calls);
  },
};
