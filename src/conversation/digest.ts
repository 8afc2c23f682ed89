/** The little that is kept of each turn to link it to others. They share their messages, so a whole run's digests are about as large as its last request. */
import type { Message } from '../apis/api';
import { type ParsedRequest, parseRequest } from '../apis/conversation';
import type { ClientMessage } from '../apis/message';
import { isSystem, once, promptLength } from '../apis/threads';
import { shorten } from '../base/quote';
import type { PromptProgress } from '../trace/records';
import { isUnparsed, pairCalls } from '../turn/calls';
import type { Evidence } from '../turn/evidence';
import { asDelivered, placesAmong } from '../turn/delivered';
import type { AnalysedTurn, ContextUse, Outcome } from '../turn/types';
import {
  type CallDigest,
  type CallResult,
  digestResult,
  digestSaid,
  type HistoryEntry,
  hashOf,
  lastEntryOf,
  LONGEST_TEXT,
  type Said,
} from './history';

export interface HistoryDigest {
  last: HistoryEntry | null;
  /** How many messages it has, without the system's. */
  length: number;
  /** The place of the last message of the assistant's, from 0, or -1. */
  lastSaidAt: number;
  lastSaid: Said | null;
  /** What the user typed after that message. */
  asked: string | null;
  /** The start of the conversation, in which a compaction leaves its summary. */
  opening: string;
  /** Hashes of the texts that the user's first messages consist of. */
  openingTexts: number[];
  /** A hash of the system prompt. */
  system: number;
  /** The same, with no word that has a digit, so that a clock or a stamp does not change it. */
  systemKind: number;
  toolCount: number;
  /** What a request with no tools seems to be for. */
  purpose: 'title' | 'summary' | null;
}

export interface TurnDigest {
  /** `null` where the request is not known. */
  history: HistoryDigest | null;
  reply: Said;
  /** For each call that the model wrote, its place among those of `reply`; `null` for one that the agent did not get. */
  places: (number | null)[];
  /** The calls that the user refused at a breakpoint. */
  refused: CallDigest[];
  /** Results that the trace itself holds, for a conversation that ends with them. */
  results: CallResult[];
  /** The request was really sent, and not rebuilt from a saved conversation. */
  isSent: boolean;
  /** Of the reply that the agent got. */
  outcome: Outcome | null;
  started: number | null;
  /** From `started`: to the first output, to the reply's end, and to the end of the guard's work on it. */
  firstOutput: number | null;
  milliseconds: number | null;
  closed: number | null;
  /** The agent hung up before any output. */
  wasAbandoned: boolean;
  progress: PromptProgress | null;
  usage: AnalysedTurn['usage'];
  context: ContextUse;
  tokenCount: number;
  /** When Tokenscope asked the server about this turn. */
  askedAt: number[];
}

/** Agents add the state of the machine to what the user typed, in tags. */
function typedText({ text }: Message): string {
  return text
    .slice(0, 20 * LONGEST_TEXT)
    .replace(/<(\w+[-_][\w-]+)>[^]*?<\/\1>/g, '')
    .replace(/<\/?task>/g, '')
    .trim();
}

const systemHashes = once(({ text }: Message) => ({
  exact: hashOf(text),
  // Claude Code's stamp is in hexadecimal, and may have no digit.
  kind: hashOf(text.replace(/cch=\w+|\w+/g, (word) => (/[\d=]/.test(word) ? '' : word))),
}));

/** A live turn is digested again and again, and its request stays the same. */
const digestHistory = once((request: ParsedRequest): HistoryDigest => {
  const { dialogue, tools } = request;
  const last = lastEntryOf(request);
  const length = last?.length ?? 0;
  let lastSaid = last;
  while (lastSaid?.said === null) lastSaid = lastSaid.earlier;
  const system = dialogue.slice(0, promptLength(dialogue));
  const since = dialogue.slice(dialogue.findLastIndex(({ role }) => role === 'assistant') + 1);
  const typed = since.filter(({ role }) => role === 'user').map(typedText);
  const asked = typed.findLast((text) => text !== '') ?? null;
  const first = length > 12 ? [] : dialogue.filter((message) => !isSystem(message)).slice(0, 3);
  const starts = [...system.map(({ text }) => text), typed.join(' ')].map((text) =>
    text.slice(0, LONGEST_TEXT),
  );
  const instructions = starts.join(' ');
  const opening = first
    .filter(({ role }) => role !== 'tool')
    .map((message) => typedText(message).slice(0, LONGEST_TEXT));
  const hashes = system.map(systemHashes);
  return {
    ...{ last, length, lastSaidAt: (lastSaid?.length ?? 0) - 1, lastSaid: lastSaid?.said ?? null },
    // A slice of a string keeps the whole alive, and digests outlive their turns.
    ...structuredClone({ asked: asked && shorten(asked, LONGEST_TEXT), opening: opening.join('\n') }),
    openingTexts: lastSaid ? [] : typed.map((text) => hashOf(text)),
    system: hashOf(hashes.map(({ exact }) => exact).join()),
    systemKind: hashOf(hashes.map(({ kind }) => kind).join()),
    toolCount: tools?.size ?? Number(request.callsAsText),
    purpose: /\btitle\b/i.test(instructions) ? 'title' : /\bsummar/i.test(instructions) ? 'summary' : null,
  };
});

type DeliveredReply = Pick<ClientMessage, 'content' | 'reasoning' | 'calls'> &
  Pick<TurnDigest, 'places' | 'outcome'>;

/** What the agent got, which is what comes back in its next request. */
function deliveryOf(turn: AnalysedTurn, evidence: Evidence): DeliveredReply {
  const { message, calls, guard, outcome, text } = turn;
  if (guard?.outcome === null) return { content: '', reasoning: '', calls: [], places: [], outcome: null };
  if (guard?.delivered) {
    const { delivered } = guard;
    const places = placesAmong(delivered.calls, calls);
    return { ...delivered, places, outcome: asDelivered(turn).outcome };
  }
  const isParsed = message !== null && !isUnparsed(evidence, calls);
  const got = isParsed
    ? message.calls
    : calls.map(({ id, name, arguments: values }) => ({
        id: id ?? '',
        name,
        arguments: JSON.stringify(values),
      }));
  let next = 0;
  const places = (isParsed ? pairCalls(calls, message) : got).map((call) => (call ? next++ : null));
  return {
    content: message?.content ?? text,
    reasoning: message?.reasoning ?? '',
    calls: got,
    places,
    outcome,
  };
}

function refusedCalls({ guard, calls }: AnalysedTurn, places: TurnDigest['places']): CallDigest[] {
  if (guard?.how !== 'refuse') return [];
  const refused = calls
    .filter((_, at) => places[at] === null)
    .map(({ name, arguments: values }) => ({ id: '', name, arguments: JSON.stringify(values) }));
  return digestSaid({ text: '', reasoning: '', calls: refused }).calls;
}

export function digestOf(turn: AnalysedTurn, evidence: Evidence): TurnDigest {
  const { header, end, usage, tokens } = turn;
  const body = evidence.clientRequest;
  const { content, reasoning, calls, places, outcome } = deliveryOf(turn, evidence);
  const times = [...evidence.askedAt, ...turn.experiments.map(({ started }) => started ?? '')];
  return {
    history: body ? digestHistory(parseRequest(body)) : null,
    reply: digestSaid({ text: content, reasoning, calls }),
    places,
    refused: refusedCalls(turn, places),
    results: evidence.results.map(({ id, text, failed }) => digestResult(id, text, failed)),
    isSent: header?.source === 'proxy' || header?.source === 'send' || evidence.status !== null,
    outcome,
    started: Date.parse(header?.started ?? '') || null,
    firstOutput: evidence.firstOutput,
    milliseconds: end?.t ?? null,
    closed: evidence.closed,
    wasAbandoned: end?.reason === 'client-left' && tokens.count === 0 && turn.text === '',
    progress: evidence.progress,
    usage: { ...usage },
    context: turn.context,
    tokenCount: tokens.count,
    askedAt: times.map((time) => Date.parse(time)).filter(Boolean),
  };
}
