/** What is added to a request of an API that can show tokens, and what is needed to take it back out. */
import { randomInt } from 'node:crypto';
import { asksForSeveral } from '../../apis/request';
import type { JsonObject } from '../../base/json';
import { CUT, editJson, type Edits } from '../../base/json-edit';
import { capabilitiesOf } from '../../trace/capabilities';
import type { NoteRecord, ServerRecord } from '../../trace/records';
import { isFixedSeed, RANDOM_SEED } from '../../turn/sampler';
import { type Plan, type TurnRequest, UNCHANGED } from '../backend';
import { stopWatcher } from './stop-strings';

function noProbabilities({ flavor }: ServerRecord): NoteRecord {
  const why =
    flavor === 'fork'
      ? 'ik_llama.cpp can fail an unstreamed request that asks for them. Have the agent stream to see them.'
      : 'the server did not say what it is, and ik_llama.cpp can fail an unstreamed request that asks for them.';
  const message = `No token IDs or probabilities were asked for, as ${why}`;
  return { type: 'note', code: 'no-probabilities', message };
}

function textOnly(path: string): NoteRecord {
  const message =
    `llama-server sends only text on ${path}. Recover the tokens to see their IDs and probabilities, ` +
    'or start the proxy with --translate to see them live.';
  return { type: 'note', code: 'text-only', message };
}

/** Inside a string the quotes would be escaped, so this can only match the member itself. */
const UNFINISHED = /"finish_reason"\s*:\s*null/;

/** Any other value is the agent's to keep, even one that the server will refuse. */
function isOff(value: unknown): boolean {
  return value === undefined || value === null || value === false || value === 0;
}

function seedFor(request: JsonObject, { defaults }: ServerRecord): { seed?: number } {
  const seed = request.seed ?? defaults?.seed;
  const isRandom = defaults !== undefined && typeof seed === 'number' && !isFixedSeed(seed);
  // With one seed, several choices could all come out the same.
  return isRandom && !asksForSeveral(request) ? { seed: randomInt(1, 2 ** 31) } : {};
}

/** `/completion` numbers its tokens and shows its settings unasked, so it needs less than the OpenAI routes. */
function additionsTo(turn: TurnRequest, askVerbose: boolean): Pick<Plan, 'added' | 'notes'> {
  const { request, candidates } = turn;
  const { server } = turn.facts;
  const can = capabilitiesOf(server);
  const streamed = request.stream === true;
  const isOpenAi = turn.api.id !== 'completion';
  const added: JsonObject = {};
  const notes: NoteRecord[] = [];
  if (isOff(request.logprobs) && isOff(request.n_probs ?? server.defaults?.n_probs)) {
    if (can.has(streamed ? 'streamed-probabilities' : 'unstreamed-probabilities')) added.n_probs = candidates;
    else notes.push(noProbabilities(server));
  }
  if (isOpenAi && streamed && isOff(request.timings_per_token)) added.timings_per_token = true;
  if (!streamed && can.has('token-list') && isOff(request.return_tokens)) added.return_tokens = true;
  if (isOpenAi && askVerbose && can.has('grammar-on-request') && request.verbose === undefined)
    added.verbose = true;
  return { added: { ...added, ...seedFor(request, server) }, notes };
}

/** For a reply of `/completion`, or a `__verbose`, which is the same thing. It echoes the additions. */
function resultEdits(added: JsonObject): Edits {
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

function openAiRestorer({ api, request, facts }: TurnRequest, added: JsonObject): Plan['restore'] {
  // The two APIs spell a choice without probabilities differently.
  const noLogprobs = api.raw ? 'null' : CUT;
  const editsWith = (more: Edits): Edits => ({
    ...('n_probs' in added ? { choices: { logprobs: noLogprobs } } : {}),
    // A server that runs with -v sends `__verbose` anyway.
    __verbose: 'verbose' in added ? CUT : { ...resultEdits(added), ...more },
    ...more,
  });
  const finalEdits = editsWith({});
  const partialEdits = 'timings_per_token' in added ? editsWith({ timings: CUT }) : finalEdits;
  // The last chunk has `timings` unasked, and on some servers so has the one in which a stop string ends.
  const endsInStop = stopWatcher(
    capabilitiesOf(facts.server).has('timings-at-stop') ? request.stop : undefined,
  );
  const isPartial = (json: string): boolean =>
    request.stream === true && UNFINISHED.test(json) && !endsInStop(json);
  return (json) => editJson(json, isPartial(json) ? partialEdits : finalEdits);
}

/** `askVerbose`: whether to ask for `__verbose`, which is then taken out of the reply. */
export function planFor(turn: TurnRequest, askVerbose: boolean): Plan {
  const { api, request, facts } = turn;
  if (api.toChat) {
    // On `/v1/messages` the server drops every member that Anthropic's API does not have.
    const takesSeed = api.id === 'responses' && capabilitiesOf(facts.server).has('seeded-responses');
    return {
      ...UNCHANGED,
      added: takesSeed ? seedFor(request, facts.server) : {},
      notes: [textOnly(api.paths[0])],
    };
  }
  const { added, notes } = additionsTo(turn, askVerbose);
  if (api.id !== 'completion') return { added, notes, restore: openAiRestorer(turn, added) };
  const edits = resultEdits(added);
  return { added, notes, restore: (json) => editJson(json, edits) };
}
