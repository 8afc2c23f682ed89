/** What is added to a request of an API that can show tokens, and what is needed to take it back out. */
import { randomInt } from 'node:crypto';
import { isFixedSeed, RANDOM_SEED } from '../../turn/sampler';
import { asArray, asNumber, type JsonObject } from '../../base/json';
import type { NoteRecord, ServerRecord } from '../../trace/records';
import type { Plan, PlanContext } from './endpoint';
import { CUT, type Edits } from '../../base/json-edit';
import { streamEditor } from './shapes';
import { stopWatcher } from './stop-strings';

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

/** Several choices, or a list of prompts. A list that holds a token ID is one prompt. */
export function asksForSeveral({ n, n_cmpl, prompt }: JsonObject): boolean {
  const prompts = asArray(prompt);
  return (
    [n, n_cmpl].some((count) => (asNumber(count) ?? 1) > 1) ||
    (prompts.length > 1 && !prompts.some((part) => typeof part === 'number'))
  );
}

export function seedFor(request: JsonObject, { defaults }: ServerRecord): { seed?: number } {
  const seed = request.seed ?? defaults?.seed;
  const isRandom = defaults !== undefined && typeof seed === 'number' && !isFixedSeed(seed);
  // With one seed, several choices could all come out the same.
  return isRandom && !asksForSeveral(request) ? { seed: randomInt(1, 2 ** 31) } : {};
}

/** `/completion` numbers its tokens and shows its settings unasked, so it needs less than the OpenAI routes. */
export function additionsTo(
  request: JsonObject,
  { server, candidates, askVerbose }: PlanContext,
  api: 'openai' | 'native',
): Pick<Plan, 'added' | 'notes'> {
  const streamed = request.stream === true;
  const mainline = server.flavor === 'mainline';
  const added: JsonObject = {};
  const notes: NoteRecord[] = [];

  if (isOff(request.logprobs) && isOff(request.n_probs ?? server.defaults?.n_probs)) {
    if (streamed || mainline) added.n_probs = candidates;
    else notes.push(server.flavor === 'fork' ? FORK_UNSTREAMED : UNKNOWN_UNSTREAMED);
  }
  if (api === 'openai' && streamed && isOff(request.timings_per_token)) added.timings_per_token = true;
  if (!streamed && mainline && isOff(request.return_tokens)) added.return_tokens = true;
  if (api === 'openai' && askVerbose && mainline && request.verbose === undefined) added.verbose = true;
  return { added: { ...added, ...seedFor(request, server) }, notes };
}

/** For a reply of `/completion`, or a `__verbose`, which is the same thing. It echoes the additions. */
export function resultEdits(added: JsonObject): Edits {
  const ifAdded = (key: string, edits: Edits): Edits => (key in added ? edits : {});
  const settings: Edits = {
    ...ifAdded('n_probs', { n_probs: '0' }),
    ...ifAdded('timings_per_token', { timings_per_token: 'false' }),
    ...ifAdded('seed', { seed: String(RANDOM_SEED) }),
  };
  return {
    ...ifAdded('n_probs', { completion_probabilities: CUT }),
    ...ifAdded('return_tokens', { tokens: '[]' }),
    generation_settings: settings,
    // A request's `response_fields` picks members by their paths, which become keys.
    ...Object.fromEntries(
      Object.entries(settings).map(([key, edit]) => [`generation_settings/${key}`, edit]),
    ),
  };
}

/** `noLogprobs` is how the API spells a choice without probabilities. */
export function openAiPlan(request: JsonObject, context: PlanContext, noLogprobs: 'null' | typeof CUT): Plan {
  const { added, notes } = additionsTo(request, context, 'openai');
  // A server that runs with -v sends `__verbose` anyway.
  const editsWith = (more: Edits): Edits => ({
    ...('n_probs' in added ? { choices: { logprobs: noLogprobs } } : {}),
    __verbose: 'verbose' in added ? CUT : { ...resultEdits(added), ...more },
    ...more,
  });
  const editFinal = streamEditor(editsWith({}));
  const editPartial = 'timings_per_token' in added ? streamEditor(editsWith({ timings: CUT })) : editFinal;
  // The last chunk has `timings` unasked, and on mainline so has the one in which a stop string ends.
  const endsInStop = stopWatcher(context.server.flavor === 'mainline' ? request.stop : undefined);
  const isPartial = (json: string): boolean =>
    request.stream === true && UNFINISHED.test(json) && !endsInStop(json);
  return { added, notes, restore: (json) => (isPartial(json) ? editPartial(json) : editFinal(json)) };
}
