/** What each client got. The same text can reach one as a call and the other as an answer. */
import type { ClientCall } from '../apis/message';
import { isObject, parseJson } from '../base/json';
import { plural, quote, shorten } from '../base/quote';
import { receivedCall } from '../dialects/locate';
import { ruleById } from '../rules/registry';
import type { AnalysedTurn } from '../turn/types';
import { sharedEnds } from '../base/shared-ends';
import type { ComparedFinding, Comparison, Pair, ReceivedPart } from './types';

const MAX_PARTS = 50;
const SHOWN = 400;
const SHOWN_BEFORE = 40;

interface ReceivedText {
  text: string;
  /** Without what differs from run to run and means nothing: layout, the order of keys, IDs. */
  meaning: string;
}

export function serverError({ findings }: AnalysedTurn): string | undefined {
  return findings.find(({ rule }) => ruleById(rule)?.reportsServerError)?.message;
}

function sortKeys(_key: string, value: unknown): unknown {
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}

function callPart(call: ClientCall): ReceivedText {
  // A call that is too deep to read is not closed.
  const parsed = receivedCall(call).closed ? parseJson(call.arguments.trim() || '{}') : undefined;
  const spelled = parsed === undefined ? call.arguments : JSON.stringify(parsed, sortKeys);
  return { text: `${call.name} ${call.arguments}`, meaning: JSON.stringify([call.name, spelled]) };
}

/** The calls that the client got. Where no server parsed the reply, those that the model wrote. */
export function callsOf(turn: AnalysedTurn): ReceivedText[] {
  if (turn.message !== null && turn.delivery().comparison !== 'not-parsed')
    return turn.message.calls.map(callPart);
  return turn.calls.map(({ name, arguments: values }) => ({
    text: `${name} ${JSON.stringify(values)}`,
    meaning: JSON.stringify([name, JSON.stringify(values, sortKeys)]),
  }));
}

/** `null` where the transcript does not hold a parsed reply or an error. */
function partsOf(turn: AnalysedTurn): Map<string, ReceivedText> | null {
  const { message } = turn;
  const error = serverError(turn);
  if (error === undefined && (message === null || turn.delivery().comparison === 'not-parsed')) return null;
  const parts = new Map<string, ReceivedText>();
  const add = (name: string, text: string | null | undefined): void => {
    if (text?.trim()) parts.set(name, { text: text.trim(), meaning: text.trim() });
  };
  add('Error', error?.replaceAll('`', ''));
  message?.calls.forEach((call, at) => parts.set(`Call ${at + 1}`, callPart(call)));
  add('Answer', message?.content);
  add('Reasoning', message?.reasoning);
  add('Finish reason', message?.finishReason);
  return parts;
}

function summaryOf(turn: AnalysedTurn, parts: Map<string, ReceivedText>): string {
  const calls = turn.message?.calls ?? [];
  const [first] = calls;
  const got = [
    ...(parts.has('Answer') ? ['an answer'] : []),
    ...(first ? [calls.length === 1 ? `a call to ${quote(first.name)}` : plural(calls.length, 'call')] : []),
    ...(parts.has('Error') ? ['an error'] : []),
  ];
  return got.join(' and ') || (parts.has('Reasoning') ? 'only reasoning' : 'nothing');
}

/** Long texts are shown from just before they differ. */
function shownPart(name: string, a: ReceivedText | undefined, b: ReceivedText | undefined): ReceivedPart {
  const same = a?.meaning === b?.meaning;
  const head = a && b && !same ? sharedEnds(a.text, b.text).head : 0;
  const shown = (part: ReceivedText | undefined): string | null => {
    if (part === undefined) return null;
    const text =
      head > 2 * SHOWN_BEFORE ? `…${part.text.slice(head - SHOWN_BEFORE).toWellFormed()}` : part.text;
    return shorten(text, SHOWN);
  };
  return { name, same, a: shown(a), b: shown(b) };
}

export function compareReceived(turns: Pair<AnalysedTurn>): Comparison['received'] {
  const [a, b] = [partsOf(turns.a), partsOf(turns.b)];
  const summary = { a: a && summaryOf(turns.a, a), b: b && summaryOf(turns.b, b) };
  if (a === null || b === null) return { likeness: 'unknown', summary, parts: [] };
  const isSame = (name: string): boolean => a.get(name)?.meaning === b.get(name)?.meaning;
  const rank = (name: string): number => 2 * Number(isSame(name)) + Number(name === 'Finish reason');
  const names = [...new Set([...a.keys(), ...b.keys()])].sort((one, other) => rank(one) - rank(other));
  return {
    likeness: names.every(isSame) ? 'same' : 'different',
    summary,
    parts: names.slice(0, MAX_PARTS).map((name) => shownPart(name, a.get(name), b.get(name))),
  };
}

/** Its errors and warnings, without those that are grouped under another. */
export function findingsOf({ findings }: AnalysedTurn): ComparedFinding[] {
  return findings
    .filter(({ severity, under }) => severity !== 'note' && under === null)
    .map(({ rule, severity, cause, message, token }) => ({ rule, severity, cause, message, token }));
}
