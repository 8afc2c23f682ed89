/** A reply that the guard could deliver: its text and calls, each call with where the model wrote it. */
import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { TurnAnalysis } from '../../analysis/analyse';
import { chatCall } from '../../apis/chat-call';
import type { ClientCall, ClientMessage } from '../../apis/message';
import { asObject, parseJson } from '../../base/json';
import { PARSED_ONLY } from '../../dialects/registry';
import type { Call } from '../../dialects/types';
import { isOfDelivery, isParserFailure, mendOf } from '../../rules/mends';
import { pairCalls, parsedMessage } from '../../turn/calls';
import type { TurnContext } from '../../turn/context';
import type { AnalysisOptions } from '../../turn/options';
import { isFault } from '../../turn/summary';
import type { Finding } from '../../turn/types';
import { OPENER } from './holding/call-watch';
import { meantCalls, startOfMarkup } from './meant-calls';
import { misspeltCalls } from './misspelt-call';

/** Marks the calls that the guard took from text, so that it knows them again in a history. */
const OWN_ID = /(?:^|_)tsg[\da-f]{6}$/;

export interface DraftCall extends ClientCall {
  /** The reply that holds it, and its place among that reply's calls. Absent for one that a person wrote. */
  origin?: { reply: TurnContext; index: number };
  /** The server did not pass it on as a call. */
  fromText: boolean;
}

export interface Draft {
  reasoning: string;
  content: string;
  calls: DraftCall[];
  /** The reply that the model wrote last. */
  reply: TurnContext;
  /** How many tokens it stands for. */
  generated: number;
}

export interface Faults {
  /** For each call. */
  ofCalls: Finding[][];
  /** Those that leave the agent nothing to go on. */
  ofReply: Finding[];
}

/** Nine letters and digits, which is all that Mistral's templates take. */
export function newCallId(): string {
  return `tsg${randomBytes(3).toString('hex')}`;
}

export function isOwnCallId(id: string): boolean {
  return OWN_ID.test(id);
}

/** As the model spelled them where it wrote JSON, since parsing rounds long numbers. */
function argumentsText({ turn: { spans, text } }: TurnContext, call: Call, index: number): string {
  const own = spans.filter(({ call: at, kind }) => at === index && ['syntax', 'key', 'value'].includes(kind));
  const written = text.slice(own[0]?.start ?? 0, own.at(-1)?.end ?? 0).trim();
  return isDeepStrictEqual(parseJson(written), { ...call.arguments })
    ? written
    : JSON.stringify(call.arguments);
}

export function writtenCall(reply: TurnContext, index: number, id: string): DraftCall | undefined {
  const call = reply.turn.calls[index];
  if (call === undefined) return undefined;
  return {
    id,
    name: call.name,
    arguments: argumentsText(reply, call, index),
    origin: { reply, index },
    fromText: true,
  };
}

/** One part's text, up to the first call that is taken from the text. */
function proseOf(
  { turn }: TurnContext,
  message: ClientMessage | null,
  kind: 'reasoning' | 'content',
  first?: Call,
): string {
  const { spans, text } = turn;
  const given = message?.[kind];
  if (given !== undefined && first === undefined) return given;
  if (given !== undefined && first !== undefined) {
    // The server's parts need not be the dialect's: it may leave reasoning in the answer.
    const opening = text.slice(startOfMarkup(turn, first), first.nameRange.end).trim();
    const at = first.inReasoning ? given.lastIndexOf(opening) : given.indexOf(opening);
    if (at >= 0 || !given.includes(first.name)) return at >= 0 ? given.slice(0, at) : given;
  }
  const own = spans.filter((span) => span.kind === kind && span.end <= (first?.start ?? Infinity));
  return own
    .map((span) => text.slice(span.start, span.end))
    .join('')
    .trim();
}

export function draftOf(reply: TurnContext): Draft {
  const { turn, evidence } = reply;
  const message = parsedMessage(reply);
  const pairs = message ? pairCalls(turn.calls, message) : [];
  const meant = meantCalls(
    reply,
    turn.calls.filter((_call, index) => !pairs[index]),
  );
  const calls = turn.calls.flatMap((call, index): DraftCall[] => {
    const parsed = pairs[index];
    const isMisparsed = turn.findings.some((finding) => finding.call === index && finding.cause === 'parser');
    if (parsed && !isMisparsed)
      return [{ ...parsed, id: parsed.id || newCallId(), origin: { reply, index }, fromText: false }];
    // A small model may write the opener again in place of the closer, and stop. Asking it for that call would invent one.
    const isBareOpener = turn.text.slice(call.start, call.end).replace(OPENER, '').trim() === '';
    if (isBareOpener && index > 0 && !parsed) return [];
    const written =
      parsed || meant.includes(call) ? writtenCall(reply, index, parsed?.id || newCallId()) : undefined;
    // Only a finding would keep what could be read of a broken call from passing for the whole.
    const isSound = call.closed && call.problems.every(({ forgivable }) => forgivable);
    return written && (isSound || faultsAsWritten(written).length > 0) ? [written] : [];
  });
  const prose = (kind: 'reasoning' | 'content'): string => proseOf(reply, message, kind, meant[0]);
  const request = evidence.clientRequest;
  const isSingle =
    request?.parallel_tool_calls === false ||
    // Its stop string misses a call that the model does not close.
    evidence.original?.hooks?.some(({ hook }) => hook === 'one-call') ||
    asObject(request?.tool_choice)?.disable_parallel_tool_use === true;
  return {
    reasoning: prose('reasoning'),
    content: prose('content'),
    calls: isSingle ? calls.slice(0, 1) : calls,
    reply,
    generated: turn.tokens.count,
  };
}

export function messageOf({ reasoning, content, calls }: Omit<Draft, 'reply' | 'generated'>): ClientMessage {
  return {
    ...{ reasoning, content, finishReason: calls.length > 0 ? 'tool_calls' : 'stop' },
    calls: calls.map(({ id, name, arguments: text }) => ({ id, name, arguments: text })),
  };
}

/** The draft as the agent would get it, under the request as the agent sent it. */
function findingsIn(draft: Draft, first: TurnContext, options: AnalysisOptions): readonly Finding[] {
  const { header, original, request, server } = first.evidence;
  const { content, calls, finishReason } = messageOf(draft);
  const tool_calls = calls.map((call) => chatCall(call.id, call.name, call.arguments));
  const message = { role: 'assistant', content, tool_calls };
  const analysis = new TurnAnalysis({ ...options, dialect: PARSED_ONLY });
  for (const record of [header, original ? { ...original, type: 'request' as const } : request, server])
    if (record) analysis.push(record);
  analysis.push({ type: 'frame', json: { choices: [{ message, finish_reason: finishReason }] } });
  analysis.push({ type: 'end', reason: 'complete' });
  return analysis.result().findings.filter(isFault);
}

/** What writing a call out anew does not cure. Some of it shows only in its tokens. */
function faultsAsWritten({ origin }: DraftCall): Finding[] {
  if (origin === undefined) return [];
  const { findings, calls } = origin.reply.turn;
  const problems = calls[origin.index]?.problems ?? [];
  const isCured = (finding: Finding): boolean =>
    isOfDelivery(finding) ||
    finding.cause === 'parser' ||
    (problems.every(({ forgivable }) => forgivable) && problems.some(({ kind }) => kind === finding.kind));
  return findings.filter((finding) => finding.call === origin.index && isFault(finding) && !isCured(finding));
}

/** `first` is the turn's first reply, which has the agent's own request. */
export function faultsOf(draft: Draft, first: TurnContext, options: AnalysisOptions): Faults {
  const found = findingsIn(draft, first, options);
  // The text before a call that could not be read must not pass for an answer.
  const unread =
    draft.calls.length === 0
      ? [...draft.reply.turn.findings.filter(isParserFailure), ...misspeltCalls(draft.reply, draft.content)]
      : [];
  return {
    ofCalls: draft.calls.map((call, at) => [
      ...faultsAsWritten(call),
      // A marker in the text before a call is no fault of the call.
      ...found.filter((finding) => finding.call === at && finding.kind !== 'in-answer'),
    ]),
    ofReply: [
      ...unread,
      ...found.filter((finding) => finding.call === null && mendOf(finding) === 'ask-again'),
    ],
  };
}
