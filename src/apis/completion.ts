/** `/completion`, streamed or whole: mainline's shape, and the fork's older one with no IDs. */
import { asArray, asCount, asNumber, asString, isObject, type JsonObject } from '../base/json';
import { MAX_CANDIDATES } from '../base/limits';
import type { Piece } from '../trace/piece';
import type { Api } from './api';
import { readEntries, UNKNOWN_TOKEN } from './logprobs';
import { addRawChunk, addRawWhole, finishRaw, readRawRequest } from './raw-text';
import type { Reply, WireToken } from './reply';
import { generatedCount } from './server-facts';

const LONE_BYTE = /^byte: \\x([\da-f]{2})$/i;

function olderPiece(value: unknown): Piece {
  const text = asString(value) ?? '';
  const byte = LONE_BYTE.exec(text)?.[1];
  return byte === undefined ? text : [parseInt(byte, 16)];
}

/** An entry of the older shape gives no probability for its own token, unless that is a candidate. */
function readOlderEntries(entries: JsonObject[], content: string): WireToken[] {
  let at = 0;
  return entries.map((entry) => {
    const listed = asArray(entry.probs).filter(isObject).slice(0, MAX_CANDIDATES);
    const candidates = listed.map(({ tok_str, prob }) => ({
      piece: olderPiece(tok_str),
      logprob: Math.log(Math.max(asNumber(prob) ?? 0, Number.MIN_VALUE)),
    }));
    const own = candidates[listed.findIndex((candidate) => candidate.tok_str === entry.content)];
    const piece = olderPiece(entry.content);
    // Only the last byte of a split character has an entry, so the character comes from the content.
    const next = content.codePointAt(at) ?? 0;
    const released = typeof piece !== 'string' && next > 0x7f ? String.fromCodePoint(next) : piece;
    if (typeof released === 'string' && content.startsWith(released, at)) at += released.length;
    return { id: null, piece, released, logprob: own?.logprob ?? null, candidates };
  });
}

function readTokens(reply: Reply, frame: JsonObject, content: string): WireToken[] {
  const entries = asArray(frame.completion_probabilities).filter(isObject);
  return entries[0]?.probs === undefined ? readEntries(reply, entries) : readOlderEntries(entries, content);
}

function readCompletion(reply: Reply, frame: JsonObject, time: number | null): void {
  reply.raw = true;
  if (frame.stop !== true) reply.streamed = true;
  if (frame.index || frame.prompt_progress !== undefined) return;
  const content = asString(frame.content) ?? '';
  const count = generatedCount(frame);
  if (frame.stop !== true) {
    const tokens = readTokens(reply, frame, content);
    const bare = asArray(frame.tokens).map((id) => ({
      ...UNKNOWN_TOKEN,
      id: asCount(id) ?? null,
      released: content,
    }));
    addRawChunk(reply, content, tokens.length === 0 && bare.length === 1 ? bare : tokens, count, time);
    return;
  }
  // The fork's last event repeats every entry of the stream.
  if (reply.streamed) addRawChunk(reply, content, [], undefined, time);
  else addRawWhole(reply, content, readTokens(reply, frame, content), asArray(frame.tokens));
  const cut = frame.stop_type === 'limit' || frame.stopped_limit === true;
  finishRaw(reply, cut ? 'length' : 'stop', count, frame);
}

export const COMPLETION: Api = {
  id: 'completion',
  paths: ['/completion', '/completions'],
  raw: true,
  isRequest: (body) => body.prompt !== undefined,
  readRequest: readRawRequest,
  readerFor: ({ content, stop }) =>
    typeof content === 'string' && typeof stop === 'boolean' ? readCompletion : undefined,
  isLastEvent: (data) => /"stop"\s*:\s*true/.test(data),
};
