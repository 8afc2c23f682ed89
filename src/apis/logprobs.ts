/** Reads the entries of `logprobs.content` and `completion_probabilities`. */
import { asArray, asCount, asNumber, asString, isObject, type JsonObject } from '../base/json';
import { MAX_CANDIDATES } from '../base/limits';
import { asPiece, type Piece } from '../trace/piece';
import type { CandidateRecord } from '../trace/records';
import type { Reply, WireToken } from './reply';

export const UNKNOWN_TOKEN: WireToken = { id: null, released: null, logprob: null, candidates: [] };

function entryPiece(entry: JsonObject): Piece {
  const text = asString(entry.token);
  const { bytes } = entry;
  if (!Array.isArray(bytes)) return text ?? '';
  // `token` drops or replaces broken UTF-8, so it is only taken as it is where it is plain ASCII.
  if (text?.length === bytes.length && !text.includes('\uFFFD')) return text;
  return asPiece(bytes) ?? text ?? '';
}

function entryLogprob(entry: JsonObject): number | undefined {
  const logprob = asNumber(entry.logprob);
  if (logprob !== undefined) return logprob;
  const prob = asNumber(entry.prob);
  return prob === undefined ? undefined : Math.log(Math.max(prob, Number.MIN_VALUE));
}

function readEntry(entry: JsonObject): WireToken {
  const listed = entry.top_logprobs ?? entry.top_probs;
  const candidates: CandidateRecord[] = [];
  for (const candidate of asArray(listed)) {
    if (!isObject(candidate) || candidates.length === MAX_CANDIDATES) continue;
    const logprob = entryLogprob(candidate);
    if (logprob !== undefined)
      candidates.push({ id: asCount(candidate.id), piece: entryPiece(candidate), logprob });
  }
  const logprob = entryLogprob(entry) ?? null;
  // Speculative decoding reports an accepted draft token as certain, with no candidates.
  const drafted = logprob === 0 && candidates.length === 0;
  return {
    id: asCount(entry.id) ?? null,
    released: entryPiece(entry),
    logprob: drafted ? null : logprob,
    candidates,
  };
}

export function readEntries(reply: Pick<Reply, 'postSampling'>, entries: unknown): WireToken[] {
  const objects = asArray(entries).filter(isObject);
  if (objects[0]?.top_probs !== undefined) reply.postSampling = true;
  return objects.map(readEntry);
}

/** The tokens of one streamed frame. `count` is the position of the last, from 1. */
export function emitStreamed(
  reply: Reply,
  tokens: WireToken[],
  count: number | undefined,
  time: number | null,
): void {
  tokens.forEach((token, at) => {
    reply.sink.token(token, count === undefined ? null : count - (tokens.length - 1 - at), time);
  });
}

/** The tokens of an unstreamed reply. `ids`, where the server gave them, also holds those with no entry. */
export function emitWhole(reply: Reply, tokens: WireToken[], ids: readonly unknown[]): void {
  if (ids.length < tokens.length) {
    for (const token of tokens) reply.sink.token(token, null, null);
    return;
  }
  let next = 0;
  ids.forEach((value, index) => {
    const id = asCount(value) ?? null;
    const token = tokens[next]?.id === id ? tokens[next++] : undefined;
    reply.sink.token(token ?? { ...UNKNOWN_TOKEN, id }, index + 1, null);
  });
}
