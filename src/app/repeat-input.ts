/** The requests that `repeat` finds at a path. */
import { readFileSync, statSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import { APIS } from '../apis/registry';
import { MAX_REQUEST_BYTES } from '../backends/limits';
import { Failure, failureWhile } from '../base/failure';
import { asArray, asObject, parseJson } from '../base/json';
import type { TrialRequest } from '../experiments/trials/request';
import { decodeText } from '../storage/decode-text';
import type { RepeatOptions } from './api';
import { analysisOf } from './reading-options';
import { requestsIn } from './repeatables';
import { type Input, openInput, placeName, sourceOf } from './transcripts';
import type { Target } from './writable-trace';

export interface Repeatable {
  request: TrialRequest;
  /** The turn that its result is saved with. */
  target?: Target;
  /** How long the turn took to generate. */
  seconds?: number;
}

/** A file with one of these is a reply, or a request saved beside its reply. */
const REPLY_FIELDS = ['choices', 'content', 'message', 'output', 'response'];

/** Messages that end with the assistant's are a saved conversation, which has a request for each of its turns. */
function bareRequest(bytes: Buffer): TrialRequest | undefined {
  if (bytes.length > MAX_REQUEST_BYTES) return undefined;
  const text = decodeText(bytes);
  const body = asObject(parseJson(text));
  if (body === undefined || REPLY_FIELDS.some((field) => field in body)) return undefined;
  const last = asObject(asArray(body.messages).at(-1));
  if (body.messages !== undefined && (last?.role ?? 'assistant') === 'assistant') return undefined;
  const api = APIS.find((each) => each.isRequest(body));
  return api && { path: api.paths[0], body: text };
}

function smallFile(path: string): Buffer | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= MAX_REQUEST_BYTES ? readFileSync(path) : undefined;
  } catch (error) {
    throw failureWhile(`Cannot read ${path}.`, error, 'disk');
  }
}

/** `skipped` counts the turns that do not hold their request. */
export async function repeatablesAt(
  input: Input,
  options: RepeatOptions,
): Promise<{ found: Repeatable[]; skipped: number }> {
  const only = options.turn === undefined ? undefined : options.turn - 1;
  const source = sourceOf(input);
  const isPath = typeof source === 'string';
  const bytes = isPath ? smallFile(source) : await buffer(source.stream);
  const bare = bytes && only === undefined && bareRequest(bytes);
  if (bare) return { found: [{ request: bare }], skipped: 0 };
  const transcript = await openInput(
    isPath ? source : { ...source, stream: Readable.from([bytes]) },
    options,
  );
  const found = requestsIn(transcript, only).map(({ place, ...rest }) => ({
    ...rest,
    target: isPath ? { ...place, analysis: analysisOf(options), named: true } : undefined,
  }));
  if (found.length === 0)
    throw new Failure(
      'not-possible',
      `${placeName(input, options.turn)} holds no request, so there is nothing to repeat.`,
    );
  return { found, skipped: only === undefined ? transcript.turnCount - found.length : 0 };
}
