import { DIALECTS } from '../../dialects/registry';
import { asString, isObject, parseJson } from '../../base/json';
import { plural, quote } from '../../base/quote';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { type ParsedRequest, parseRequest, type Utterance } from '../../apis/conversation';
import { carriedList } from '../../apis/threads';
import { MEND_HISTORY } from './error-explanations';

type EarlierCall = Extract<Utterance, { kind: 'call' }>;

function others(calls: readonly unknown[]): string {
  return calls.length > 1 ? ` (${plural(calls.length, 'call')} in all)` : '';
}

function isInvalid({ name, text }: EarlierCall): boolean {
  return name === '' || (text.trim() !== '' && !isObject(parseJson(text)));
}

const invalidIn = carriedList((said: Utterance) => (said.kind === 'call' && isInvalid(said) ? [said] : []));

function* invalidCalls({ thread, conversation }: ParsedRequest): Generator<DraftFinding> {
  const invalid = invalidIn(thread, conversation);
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

/** Prefixes that servers put on IDs, and llama-server's random IDs. */
const SERVERS_ID = /^(?:fc_|chatcmpl-tool-|(?:call_)?[A-Za-z0-9]{32}$)/;

/** The client is to blame only if this reply shows that the server hands out IDs of the model's own form. */
function issuerOf(
  id: string,
  form: RegExp,
  { turn }: RuleContext,
): Pick<DraftFinding, 'kind' | 'cause' | 'evidence'> {
  const issued = turn.message?.calls.find((call) => call.id !== '')?.id;
  if (SERVERS_ID.test(id))
    return {
      kind: 'servers-id',
      cause: 'server',
      evidence: ['It has the form of the IDs that servers issue.'],
    };
  if (issued !== undefined && form.test(issued))
    return {
      kind: 'foreign-id',
      cause: 'client',
      evidence: [`The server issues IDs like ${quote(issued)}.`],
    };
  const evidence = ['This turn does not show whether the server or the client made it.'];
  return { kind: 'foreign-id', cause: 'unknown', evidence };
}

function* foreignIds(context: RuleContext, { conversation }: ParsedRequest): Generator<DraftFinding> {
  const { turn, evidence, reading } = context;
  const model = `${turn.server?.model ?? ''} ${asString(evidence.requestBody?.model) ?? ''}`;
  const form = (reading.dialect ?? DIALECTS.find(({ callId }) => callId?.model.test(model)))?.callId;
  if (form === undefined) return;
  const foreign = conversation
    .filter((said) => said.kind === 'call')
    .filter(({ id }) => id !== '' && !form.pattern.test(id));
  const [first] = foreign;
  if (first === undefined) return;
  // Many templates write an ID of their own, so the model never sees this one in a call.
  const openers = reading.dialect?.calls.openers ?? [];
  const shown =
    turn.prompt === null
      ? !turn.server?.template
      : openers.some((opener) => turn.prompt?.includes(opener + first.id));
  yield {
    severity: shown ? 'warning' : 'note',
    statement: `An earlier call has the ID ${quote(first.id)}, where the model knows only IDs like ${quote(form.example)}${others(foreign)}`,
    ...issuerOf(first.id, form.pattern, context),
  };
}

export const brokenHistory: Rule = {
  id: 'broken-history',
  title: 'An earlier call in the request is broken',
  advice: ["Make the client send back each call with the server's ID, followed by its result."],
  adviceByKind: {
    'servers-id': ["Update the server to a build that keeps the model's own call IDs."],
    reported: MEND_HISTORY,
    'invalid-call': MEND_HISTORY,
  },
  consequences: ['server-error'],
  *check(context) {
    const request = parseRequest(context.evidence.meantRequest);
    yield* invalidCalls(request);
    yield* foreignIds(context, request);
  },
};
