/** The little that is kept of each turn to link it to others. A whole run's digests are about as large as its last request. */
import type { Message } from '../apis/api';
import { parseRequest } from '../apis/conversation';
import type { ClientCall } from '../apis/message';
import { asObject, type JsonObject, parseJson } from '../base/json';
import { MAX_NESTING } from '../base/limits';
import { shorten } from '../base/quote';
import type { Evidence } from '../turn/evidence';
import type { AnalysedTurn, Outcome } from '../turn/types';

/** Enough to tell texts apart and to show them. */
const SAMPLE = 160;
const LONGEST_RESULT = 20_000;
const LONGEST_TEXT = 2000;
/** In order of preference, the arguments that say what a call is about. */
const MAIN_ARGUMENTS = [/^(?:command|cmd)$/i, /pattern|query/i, /path|file|url/i, /description|prompt/i];

export interface CallDigest {
  id: string;
  name: string;
  /** Its main argument, in one line. */
  argument: string;
  /** A hash of each argument's value. */
  values: Record<string, number>;
  /** Hashes of its texts, one of which may be a subagent's task. */
  texts: number[];
}

/** An assistant's message, as it was delivered or as it came back. */
export interface Said {
  calls: CallDigest[];
  text: string;
  hasReasoning: boolean;
  /** Any that two messages share makes them the same one. */
  keys: string[];
}

export interface HistoryDigest {
  /** For each message but the system's, a hash of it and all before it. */
  prefixes: Uint32Array;
  /** The place in `prefixes` of the last message of the assistant's, or -1. */
  lastSaidAt: number;
  lastSaid: Said | null;
  /** What follows that message. */
  results: { callId: string; text: string }[];
  asked: string | null;
  /** The start of the conversation, in which a compaction leaves its summary. */
  opening: string;
  /** Hashes of the texts that the user's first messages consist of. */
  openingTexts: number[];
  system: number;
  toolCount: number;
  /** What a request with no tools seems to be for. */
  purpose: 'title' | 'summary' | null;
}

export interface TurnDigest {
  /** `null` where the request is not known. */
  history: HistoryDigest | null;
  reply: Said;
  /** Results that the trace itself holds, for a conversation that ends with them. */
  results: HistoryDigest['results'];
  /** The request was really sent, and not rebuilt from a saved conversation. */
  isSent: boolean;
  outcome: Outcome | null;
  started: number | null;
  milliseconds: number | null;
  usage: AnalysedTurn['usage'];
  tokenCount: number;
  /** When Tokenscope asked the server about this turn. */
  askedAt: number[];
}

function hashOf(text: string, seed = 0x811c9dc5): number {
  const sample = text.length > 2 * SAMPLE ? text.slice(0, SAMPLE) + text.slice(-SAMPLE) : text;
  let hash = seed ^ text.length;
  for (let at = 0; at < sample.length; at++) hash = Math.imul(hash ^ sample.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

/** `JSON.parse` takes any depth, but `JSON.stringify` runs out of stack. */
function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth > MAX_NESTING || Object.values(value).some((item) => isTooDeep(item, depth + 1));
}

function digestCall({ id, name, arguments: json }: ClientCall): CallDigest {
  const entries = Object.entries(asObject(parseJson(json)) ?? {}).filter(([, value]) => !isTooDeep(value));
  const texts = entries.flatMap(([key, value]) => {
    const text =
      Array.isArray(value) && value.every((item) => typeof item === 'string') ? value.join(' ') : value;
    return typeof text === 'string' ? [{ key, text }] : [];
  });
  const main =
    MAIN_ARGUMENTS.map((pattern) => texts.find(({ key }) => pattern.test(key))).find(Boolean) ?? texts[0];
  return {
    id,
    name,
    argument: shorten(main?.text ?? (json === '{}' ? '' : json), SAMPLE).replace(/\s*\n\s*/g, ' ⏎ '),
    values: Object.fromEntries(
      entries.map(([key, value]) => [
        key,
        hashOf(typeof value === 'string' ? value.trim() : JSON.stringify(value)),
      ]),
    ),
    texts: texts.map(({ text }) => hashOf(text.trim())),
  };
}

function digestSaid({ text, reasoning, calls }: Pick<Message, 'text' | 'reasoning' | 'calls'>): Said {
  const digests = calls.map(digestCall);
  const [first] = digests;
  // A client may give a call another ID, or tidy its arguments, but hardly both.
  const keys = first
    ? [
        `${first.name} ${first.id} ${first.argument}`,
        `${first.name} ${first.argument}`,
        ...(first.id.length > 20 ? [first.id] : []),
      ]
    : [`text ${hashOf(text.trim())}`];
  return {
    calls: digests,
    text: shorten(text.trim(), LONGEST_TEXT),
    hasReasoning: reasoning.trim() !== '',
    keys,
  };
}

/** Agents add the state of the machine to what the user typed, in tags. */
function typedText(text: string): string {
  return text
    .replace(/<(\w+[-_][\w-]+)>[^]*?<\/\1>/g, '')
    .replace(/<\/?task>/g, '')
    .trim();
}

function digestHistory(body: JsonObject): HistoryDigest {
  const { messages: all, tools } = parseRequest(body);
  const isSystem = ({ role }: Message): boolean => role === 'system' || role === 'developer';
  const messages = all.filter((message) => !isSystem(message));
  const system = all
    .filter(isSystem)
    .map(({ text }) => text)
    .join('\n');
  let hash = 0;
  const prefixes = Uint32Array.from(messages, ({ role, text, calls }) => {
    hash = hashOf(text.trim(), hashOf(role, hash));
    for (const call of calls) hash = hashOf(call.arguments, hashOf(call.name, hash));
    return hash;
  });
  const lastSaidAt = messages.findLastIndex(({ role }) => role === 'assistant');
  const lastSaid = messages[lastSaidAt];
  const since = messages.slice(lastSaidAt + 1);
  const typed = since
    .filter(({ role }) => role === 'user')
    .map(({ text }) => typedText(text.slice(0, 20 * LONGEST_TEXT)));
  const asked = typed.findLast((text) => text !== '') ?? null;
  const first = messages.slice(0, 3).filter(({ role }) => role !== 'tool');
  const instructions = `${system.slice(0, LONGEST_TEXT)} ${typed.join(' ').slice(0, LONGEST_TEXT)}`;
  return {
    prefixes,
    lastSaidAt,
    lastSaid: lastSaid ? digestSaid(lastSaid) : null,
    results: since
      .filter(({ role }) => role === 'tool')
      .map(({ callId, text }) => ({ callId, text: shorten(text, LONGEST_RESULT) })),
    asked: asked && shorten(asked, LONGEST_TEXT),
    opening:
      messages.length > 12
        ? ''
        : first
            .map(({ text }) => typedText(text.slice(0, 20 * LONGEST_TEXT)).slice(0, LONGEST_TEXT))
            .join('\n'),
    openingTexts: lastSaid ? [] : typed.map((text) => hashOf(text)),
    system: hashOf(system),
    toolCount: tools?.size ?? 0,
    purpose: /\btitle\b/i.test(instructions) ? 'title' : /\bsummar/i.test(instructions) ? 'summary' : null,
  };
}

/** A live turn is digested again and again, and its request stays the same. */
const histories = new WeakMap<JsonObject, HistoryDigest>();

export function digestOf(turn: AnalysedTurn, evidence: Evidence): TurnDigest {
  const { message, calls, header, end, outcome, usage, tokens } = turn;
  const body = evidence.clientRequest;
  // A slice of a string keeps the whole alive, and digests outlive their turns.
  const history = body && (histories.get(body) ?? structuredClone(digestHistory(body)));
  if (body && history) histories.set(body, history);
  const written = calls.map(({ id, name, arguments: values }) => ({
    id: id ?? '',
    name,
    arguments: JSON.stringify(values),
  }));
  const isParsed = message !== null && !evidence.reply.raw;
  const reply = digestSaid({
    text: message?.content ?? turn.text,
    reasoning: message?.reasoning ?? '',
    calls: isParsed ? message.calls : written,
  });
  const times = [...evidence.askedAt, ...turn.experiments.map(({ started }) => started ?? '')];
  return {
    history: history ?? null,
    reply: structuredClone(reply),
    results: evidence.results.map(({ id, text }) => ({ callId: id, text: shorten(text, LONGEST_RESULT) })),
    isSent: header?.source === 'proxy' || header?.source === 'send' || evidence.status !== null,
    outcome,
    started: Date.parse(header?.started ?? '') || null,
    milliseconds: end?.t ?? null,
    usage: { ...usage },
    tokenCount: tokens.count,
    askedAt: times.map((time) => Date.parse(time)).filter(Boolean),
  };
}
