/** What the model is told of a reply that could not be used. The agent's history never holds it. */
import { isDeepStrictEqual } from 'node:util';
import { type Message, message } from '../../apis/api';
import { parseRequest } from '../../apis/conversation';
import { ownLimit, setFields } from '../../apis/fields';
import { asArray, isObject, parseJson } from '../../base/json';
import { rewriteJson } from '../../base/json-rewrite';
import { bodyOf, type Outgoing } from '../../exchange/hook';
import { ruleById } from '../../rules/registry';
import { messageOf } from '../../rules/wording';
import type { Finding } from '../../turn/types';
import type { Draft, DraftCall } from './draft';
import { formOfCall, isMisspeltCall } from './misspelt-call';

/** Enough of a reply for the model to know it again, and too little to start a loop anew. */
const SHOWN_LENGTH = 400;

export interface FaultyCall {
  call: DraftCall;
  faults: readonly Finding[];
}

const isOfName = (faults: readonly Finding[]): boolean =>
  faults.some(({ rule }) => ruleById(rule)?.liesIn === 'name');

const isSameCall = (a: DraftCall, b: DraftCall): boolean =>
  a.name === b.name && isDeepStrictEqual(parseJson(a.arguments), parseJson(b.arguments));

/** Only what is wrong. Probabilities and causes would tell the model nothing. */
function complaint(faults: readonly Finding[], { request }: Outgoing): string {
  const statements = faults.map(({ parts, message: whole }) =>
    parts ? messageOf({ statement: parts.statement }) : whole,
  );
  const tools = [...(parseRequest(request).tools?.keys() ?? [])];
  return [...new Set(statements), ...(isOfName(faults) ? [`The tools are: ${tools.join(', ')}`] : [])].join(
    '. ',
  );
}

function writtenText({ origin, name, arguments: json }: DraftCall): string {
  const call = origin?.reply.turn.calls[origin.index];
  return origin && call ? origin.reply.turn.text.slice(call.start, call.end) : `${name} ${json}`;
}

/** Models are trained to mend a call after its tool's error. But a server refuses a history with arguments that are not JSON. */
export function aboutCalls(
  faulty: readonly FaultyCall[],
  keepsOthers: boolean,
  outgoing: Outgoing,
): Message[] {
  const others = keepsOthers ? ' Your other calls were fine, so leave them out.' : '';
  const told = ({ faults }: FaultyCall): string =>
    `Error: ${complaint(faults, outgoing)}. The call was not run. Make it again, corrected.${others}`;
  const isWellFormed = ({ call }: FaultyCall): boolean =>
    !call.fromText && call.name !== '' && isObject(parseJson(call.arguments));
  if (!faulty.every(isWellFormed))
    return [
      message('assistant', { text: faulty.map(({ call }) => writtenText(call)).join('\n') }),
      message('user', { text: faulty.map(told).join('\n') }),
    ];
  const calls = faulty.map(({ call: { id, name, arguments: json } }) => ({ id, name, arguments: json }));
  return [
    message('assistant', { calls }),
    ...faulty.map((one) => message('tool', { callId: one.call.id, text: told(one) })),
  ];
}

/**
 * Those of a second reply's calls that stand for the faulty ones, or why none can. A model may make a kept call again in
 * other words, and the agent would then run it twice.
 */
export function replacements(
  calls: readonly DraftCall[],
  kept: readonly DraftCall[],
  faulty: readonly FaultyCall[],
): DraftCall[] | string {
  let fresh = calls.filter((call) => !kept.some((other) => isSameCall(call, other)));
  for (const name of new Set(kept.map((call) => call.name))) {
    const wanted = faulty.filter(({ call, faults }) => call.name === name || isOfName(faults)).length;
    const others = fresh.filter((call) => call.name !== name);
    if (wanted === 0 || others.length >= faulty.length) fresh = others;
    else if (fresh.length - others.length > wanted) return 'The model made more calls than it was asked for.';
  }
  return fresh.length > 0 ? fresh : 'The model did not make the call again.';
}

/** The assistant's message is there for templates that demand roles in turn. */
export function aboutReply(
  { content, reasoning, reply }: Draft,
  faults: readonly Finding[],
  outgoing: Outgoing,
): Message[] {
  const shown = (content.trim() || reasoning.trim()).slice(0, SHOWN_LENGTH).toWellFormed();
  const next = parseRequest(outgoing.request).tools
    ? 'make your next tool call, or give your answer'
    : 'give your answer';
  const tool = faults.find(isMisspeltCall)?.tool;
  const form = tool && formOfCall(reply, tool);
  const how = form ? ` A call is run only if it has this form, with JSON in double quotes:\n${form}` : '';
  return [
    message('assistant', { text: shown || '…' }),
    message('user', {
      text: `Your reply could not be used. ${complaint(faults, outgoing)}. Now ${next}.${how}`,
    }),
  ];
}

/** `spent` tokens of the agent's limit have gone to it already. Nothing if that leaves none. */
export function withMessages(
  outgoing: Outgoing,
  messages: readonly Message[],
  spent: number,
): Outgoing | undefined {
  const { api, request = {} } = outgoing;
  const room = (ownLimit(request) ?? Infinity) - spent;
  if (api.history === undefined || room <= 0) return undefined;
  const { field } = api.history;
  const written = (sent: Message): unknown[] => api.history?.write(sent) ?? [];
  const text = rewriteJson(outgoing.text, (body) => {
    const list = body[field];
    const earlier = typeof list === 'string' ? written(message('user', { text: list })) : asArray(list);
    return { ...body, [field]: [...earlier, ...messages.flatMap(written)] };
  });
  const isLimited = spent > 0 && room < Infinity;
  return { ...outgoing, ...bodyOf(isLimited ? setFields(api, text, { max_tokens: room }) : text) };
}
