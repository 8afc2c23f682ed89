/** A conversation's messages in brief. Each points to the one before it, so the turns of a run share them. */
import type { Message } from '../apis/api';
import type { ParsedRequest } from '../apis/conversation';
import type { ClientCall } from '../apis/message';
import { carriedFold, isSystem, once, promptLength } from '../apis/threads';
import { readToolResult, type ResultReading } from '../apis/tool-result';
import { asObject, parseJson } from '../base/json';
import { MAX_NESTING } from '../base/limits';
import { shorten } from '../base/quote';

const LONGEST_ARGUMENT = 160;
const LONGEST_RESULT = 20_000;
export const LONGEST_TEXT = 2000;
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
  /** Any that two messages share makes them the same one. The first is the surest. */
  keys: string[];
}

export interface CallResult extends ResultReading {
  callId: string;
  /** As the model was shown it. */
  text: string;
}

/** A message that is not the system's. */
export interface HistoryEntry {
  earlier: HistoryEntry | null;
  /** How many messages there are, up to and with this one. */
  length: number;
  /** Of this message and all before it. */
  hash: number;
  /** That of the first message. */
  start: number;
  said: Said | null;
  result: CallResult | null;
}

export function hashOf(text: string, seed = 0x811c9dc5): number {
  let hash = seed ^ text.length;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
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
    argument: shorten(main?.text ?? (json === '{}' ? '' : json), LONGEST_ARGUMENT).replace(
      /\s*\n\s*/g,
      ' ⏎ ',
    ),
    values: Object.fromEntries(
      entries.map(([key, value]) => [
        key,
        hashOf(typeof value === 'string' ? value.trim() : JSON.stringify(value)),
      ]),
    ),
    texts: texts.map(({ text }) => hashOf(text.trim())),
  };
}

export function digestSaid({ text, reasoning, calls }: Pick<Message, 'text' | 'reasoning' | 'calls'>): Said {
  const digests = calls.map(digestCall);
  const [first] = digests;
  // A client may give a call another ID, or tidy its arguments, but hardly both.
  const keys = first
    ? [
        `${first.name} ${first.id} ${first.argument}`,
        ...(first.id.length > 20 ? [first.id] : []),
        `${first.name} ${first.argument}`,
      ]
    : [`text ${hashOf(text.trim())}`];
  // A slice of a string keeps the whole alive, and digests outlive their turns.
  return structuredClone({
    calls: digests,
    text: shorten(text.trim(), LONGEST_TEXT),
    hasReasoning: reasoning.trim() !== '',
    keys,
  });
}

export function digestResult(callId: string, whole: string, flag: unknown): CallResult {
  const reading = readToolResult(whole, flag);
  const brief = (text: string): string => structuredClone(shorten(text, LONGEST_RESULT));
  const text = whole.length > LONGEST_RESULT ? brief(whole) : whole;
  return { ...reading, callId, text, output: reading.output === whole ? text : brief(reading.output) };
}

const contentOf = once((message: Message) => {
  const { role, text, calls, callId, failed } = message;
  return {
    hash: calls.reduce(
      (hash, call) => hashOf(call.arguments, hashOf(call.name, hash)),
      hashOf(text.trim(), hashOf(role)),
    ),
    said: role === 'assistant' ? digestSaid(message) : null,
    result: role === 'tool' ? digestResult(callId, text, failed) : null,
  };
});

const entriesOf = carriedFold<Message, HistoryEntry | null>(null, (earlier, message) => {
  if (isSystem(message)) return earlier;
  const { said, result, hash: own } = contentOf(message);
  const hash = hashOf(String(own), earlier?.hash);
  return { earlier, length: (earlier?.length ?? 0) + 1, hash, start: earlier?.start ?? hash, said, result };
});

export function lastEntryOf({ thread, dialogue }: ParsedRequest): HistoryEntry | null {
  return entriesOf(thread, dialogue.slice(promptLength(dialogue)));
}

/** From `last` backwards, as far as the first `length` messages, which are left out. */
export function* entriesAfter(length: number, last: HistoryEntry | null): Generator<HistoryEntry> {
  for (let entry = last; entry !== null && entry.length > length; entry = entry.earlier) yield entry;
}

/** The last of the first `length` messages. */
export function entryAt(length: number, last: HistoryEntry | null): HistoryEntry | null {
  let entry = last;
  while (entry !== null && entry.length > length) entry = entry.earlier;
  return entry;
}
