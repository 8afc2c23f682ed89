/** What is added to a chat completion, and how it is taken back out. */
import { randomInt } from 'node:crypto';
import { isFixedSeed, RANDOM_SEED } from '../server/facts';
import { asArray, asNumber, asObject, parseJson, type JsonObject } from '../trace/json';
import type { NoteRecord, ServerRecord } from '../trace/records';
import type { Endpoint, Plan, PlanContext } from './endpoint';
import { CUT, editJson, type Edits } from './json-edit';

const FORK_UNSTREAMED: NoteRecord = {
  type: 'note',
  code: 'no-probabilities',
  message:
    'No token IDs or probabilities were asked for, as ik_llama.cpp can fail an unstreamed request that ' +
    'asks for them. Have the agent stream to see them.',
};

const UNKNOWN_UNSTREAMED: NoteRecord = {
  type: 'note',
  code: 'no-probabilities',
  message:
    'No token IDs or probabilities were asked for, as the server did not say what it is, and ' +
    'ik_llama.cpp can fail an unstreamed request that asks for them.',
};

/** Inside a string the quotes would be escaped, so this can only match the member itself. */
const UNFINISHED = /"finish_reason"\s*:\s*null/;

/** Any other value is the agent's to keep, even one that the server will refuse. */
function isOff(value: unknown): boolean {
  return value === undefined || value === null || value === false || value === 0;
}

function needsSeed(request: JsonObject, { defaults }: ServerRecord): boolean {
  // With one seed, several choices could all come out the same.
  if ([request.n, request.n_cmpl].some((count) => (asNumber(count) ?? 1) > 1)) return false;
  const seed = request.seed ?? defaults?.seed;
  return defaults !== undefined && typeof seed === 'number' && !isFixedSeed(seed);
}

/** A stop string cut this chunk's token short: the text released lacks the end of the token's own piece. */
function isCutByStop(json: string): boolean {
  const choice = asObject(asArray(asObject(parseJson(json))?.choices)[0]);
  const entry = asObject(asArray(asObject(choice?.logprobs)?.content)[0]);
  const candidates = asArray(entry?.top_logprobs ?? entry?.top_probs).map(asObject);
  const piece = asArray(candidates.find((candidate) => candidate?.id === entry?.id)?.bytes);
  const released = asArray(entry?.bytes);
  return piece.some((byte, index) => byte !== released[released.length - piece.length + index]);
}

function plan(request: JsonObject, { server, candidates, askVerbose }: PlanContext): Plan {
  const streamed = request.stream === true;
  const mainline = server.flavor === 'mainline';
  const added: JsonObject = {};
  const notes: NoteRecord[] = [];

  if (isOff(request.logprobs) && isOff(request.n_probs ?? server.defaults?.n_probs)) {
    if (streamed || mainline) added.n_probs = candidates;
    else notes.push(server.flavor === 'fork' ? FORK_UNSTREAMED : UNKNOWN_UNSTREAMED);
  }
  if (streamed && isOff(request.timings_per_token)) added.timings_per_token = true;
  if (!streamed && mainline && isOff(request.return_tokens)) added.return_tokens = true;
  if (askVerbose && mainline && request.verbose === undefined) added.verbose = true;
  if (needsSeed(request, server)) added.seed = randomInt(1, 2 ** 31);

  const finalEdits = undo(added);
  const partialEdits = 'timings_per_token' in added ? { ...finalEdits, timings: CUT } : finalEdits;
  // The last chunk has `timings` unasked, and on mainline so has the one in which a stop string ends.
  const mayStop = mainline && request.stop !== undefined;
  const isPartial = (json: string): boolean =>
    streamed && UNFINISHED.test(json) && !(mayStop && isCutByStop(json));
  return { added, notes, restore: (json) => editJson(json, isPartial(json) ? partialEdits : finalEdits) };
}

function undo(added: JsonObject): Edits {
  const ifAdded = (key: string, edits: Edits): Edits => (key in added ? edits : {});
  // A server that runs with -v sends `__verbose` anyway, and echoes the additions in it.
  const echoes: Edits = {
    ...ifAdded('n_probs', { completion_probabilities: CUT }),
    ...ifAdded('return_tokens', { tokens: '[]' }),
    generation_settings: {
      ...ifAdded('n_probs', { n_probs: '0' }),
      ...ifAdded('timings_per_token', { timings_per_token: 'false' }),
      ...ifAdded('seed', { seed: String(RANDOM_SEED) }),
    },
  };
  return {
    ...ifAdded('n_probs', { choices: { logprobs: CUT } }),
    __verbose: 'verbose' in added ? CUT : echoes,
  };
}

export const CHAT_COMPLETIONS: Endpoint = {
  paths: ['/v1/chat/completions', '/chat/completions'],
  plan,
  isLastEvent: (data) => data === '[DONE]',
};
