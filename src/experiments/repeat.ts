/** Runs the turn's request again with its seed, unstreamed, which withholds almost nothing. */
import { Evidence } from '../turn/evidence';
import { CUT, editJson, setMembers } from '../base/json-edit';
import { optionsOf } from '../backends/backend';
import { Refusal } from '../backends/client';
import { isFailure } from '../base/failure';
import { capabilitiesOf } from '../trace/capabilities';
import { isFixedSeed, isRepeatable } from '../turn/sampler';
import { asNumber, asObject, parseJson, asArray, asCount, type JsonObject } from '../base/json';
import type { TokenRecord } from '../trace/records';
import { GapFit } from './gap-fit';
import { lastingSettings, ownSampler } from './continue';
import type { AskedTurn } from './asked-turn';

const CANDIDATES = 10;
const STREAM_FIELDS = [
  'stream_options',
  'logprobs',
  'top_logprobs',
  'post_sampling_probs',
  'timings_per_token',
];

/** With a `failure`, the tokens are those from before the repeat went another way. */
export interface Repeat {
  tokens: TokenRecord[];
  /** The positions at which it had the turn's own token, with the probabilities that the turn recorded. */
  agreed?: Set<number>;
  failure?: string;
}

async function runAgain({ turn, model, evidence }: AskedTurn, keepStops: boolean): Promise<Evidence> {
  const limits = ['max_tokens', 'max_completion_tokens', 'n_predict'];
  const dropped = [...STREAM_FIELDS, ...(keepStops ? [] : ['stop', ...limits])];
  const body = editJson(turn.request?.body ?? '{}', Object.fromEntries(dropped.map((key) => [key, CUT])));
  const fields: JsonObject = {
    stream: false,
    verbose: true,
    return_tokens: true,
    ...(isFixedSeed(turn.settings.seed) && { seed: turn.settings.seed }),
    ...(!keepStops && { max_tokens: turn.tokens.count }),
  };
  const path = evidence.requestBody?.prompt === undefined ? '/v1/chat/completions' : '/v1/completions';
  const ask = (candidates: number): Promise<unknown> =>
    model.post(path, setMembers(body, asObject(parseJson(body)) ?? {}, { ...fields, n_probs: candidates }));
  // The fork fails where a candidate is part of a character, which is far rarer for the favourite alone.
  const json = await ask(CANDIDATES).catch((error: unknown) => {
    const isFragile = !capabilitiesOf(turn.server).has('unstreamed-probabilities');
    if (isFragile && error instanceof Refusal && error.status === 500) return ask(1);
    throw error;
  });
  const again = new Evidence();
  again.push({ type: 'frame', json });
  return again;
}

/** Gives each token of the repeat its position in the turn, or `null` where the two differ. */
function align({ turn, evidence }: AskedTurn, { log }: Evidence): Map<number, number> | null {
  const { count } = turn.tokens;
  const seen = (index: number): number | null =>
    index < count && turn.tokens.at(index).origin === 'observed' ? turn.tokens.at(index).id : null;
  const rows = new Map<number, number>();
  let index = 0;
  for (let at = 0; at < log.count; at++) {
    const row = log.rowAt(at);
    const { id } = log.entry(row);
    if (id === null) continue;
    if (log.positionsExact) index = at;
    else if (log.wholeCharacter(row) !== undefined || endsSplit(index, id)) {
      // The first pieces of a split character have no entry, and only the turn says how many they are.
      while (index < count && seen(index) === null) index++;
    }
    if (index >= count || (seen(index) ?? id) !== id) return null;
    rows.set(index++, row);
  }
  for (let at = 0; at < count; at++) if (seen(at) !== null && !rows.has(at)) return null;
  return rows;

  function endsSplit(from: number, id: number): boolean {
    let at = from;
    while (at < count && seen(at) === null) at++;
    return seen(at) === id && evidence.log.wholeCharacter(evidence.log.rowAt(at)) !== undefined;
  }
}

/**
 * Another batch size rounds differently, so a seed can take another path at any close choice. This gives the
 * positions before that: up to the last observed token that matches, with every gap spelling what the client got.
 */
function alignOpening({ turn, evidence, dialect }: AskedTurn, { log }: Evidence): Map<number, number> {
  const rows = new Map<number, number>();
  if (!evidence.log.positionsExact) return rows;
  let gap: number[] = [];
  for (let index = 0; index < Math.min(log.count, turn.tokens.count); index++) {
    const row = log.rowAt(index);
    const known = turn.tokens.at(index).id;
    if (known === null) {
      gap.push(row);
      continue;
    }
    if (log.entry(row).id !== known) break;
    const first = index - gap.length;
    const spelled = gap.map((at) => {
      const { id } = log.entry(at);
      return { piece: id === null ? null : log.vocabulary.pieceOf(id), control: false };
    });
    if (gap.length > 0 && !new GapFit(turn, dialect, first, index).fits(spelled)) break;
    gap.forEach((at, offset) => rows.set(first + offset, at));
    rows.set(index, row);
    gap = [];
  }
  return rows;
}

async function repeatOf(asked: AskedTurn, { log }: Evidence, rows: Map<number, number>): Promise<Repeat> {
  const { turn } = asked;
  const tokens: TokenRecord[] = [];
  const agreed = new Set<number>();
  for (const [index, row] of rows) {
    const { id } = log.entry(row);
    if (id === null) continue;
    const candidates = log.candidates(row).map(({ reference, logprob }) => {
      const entry = log.vocabulary.entry(reference);
      return { id: entry.id ?? undefined, piece: entry.piece ?? '', logprob };
    });
    if (turn.tokens.at(index).id === id) {
      if (asked.agrees(turn.tokens.detail(index), optionsOf({ candidates }))) agreed.add(index);
      continue;
    }
    const piece = log.vocabulary.pieceOf(id) ?? (await asked.spell(id)) ?? undefined;
    const logprob = asNumber(log.logprob(row));
    tokens.push({ type: 'token', index, origin: 'recovered', id, piece, logprob, candidates });
  }
  return { tokens, agreed };
}

export async function repeatTurn(asked: AskedTurn): Promise<Repeat> {
  const { turn, evidence } = asked;
  if (!isRepeatable(turn.settings))
    return { tokens: [], failure: 'the request has no seed to repeat it with' };
  const [lasting] = lastingSettings(turn, evidence.requestBody);
  if (lasting !== undefined)
    return { tokens: [], failure: `this server may keep a repeated request's ${lasting} for later requests` };
  asked.context.onProgress?.('Repeating the request with its seed', null);
  let failure = 'the repeated request gave other tokens, as a seed can when the cache or batch size differs';
  let opening: Repeat = { tokens: [] };
  // Servers leave out the entries of a stop string, so the first try ends by length instead.
  for (const keepStops of evidence.requestBody?.stop ? [false, true] : [false]) {
    try {
      const again = await runAgain(asked, keepStops);
      const rows = again.log.count === turn.tokens.count ? align(asked, again) : null;
      const sameTools =
        turn.message?.calls.every(({ name }, at) => again.reply.message.calls[at]?.name === name) ?? true;
      if (rows !== null && sameTools) return await repeatOf(asked, again, rows);
      opening = await repeatOf(asked, again, alignOpening(asked, again));
    } catch (error) {
      if (!isFailure(error, 'server-refused')) throw error;
      failure = `the server answered HTTP ${error instanceof Refusal ? error.status : 500} to the repeated request`;
    }
  }
  return { ...opening, failure };
}

function unconstrainedLength({ turn, evidence }: AskedTurn): number {
  const { tool_choice: choice = 'auto', grammar, json_schema, response_format } = evidence.requestBody ?? {};
  if ((choice !== 'auto' && choice !== 'none') || [grammar, json_schema, response_format].some(Boolean))
    return 0;
  const { tokens, calls } = turn;
  let length = calls[0] ? (tokens.indexAt(calls[0].start) ?? 0) : tokens.count;
  // The last token has to be a known one that ends a character.
  while (
    length > 0 &&
    (tokens.at(length - 1).id === null || tokens.at(length - 1).start === tokens.at(length - 1).end)
  )
    length--;
  return length;
}

/**
 * Even an unstreamed chat reply leaves out the first pieces of a split character. `/completion` lists every ID, but
 * cannot have the tool grammar, so it repeats a turn only up to the first call, where a lazy grammar is still asleep.
 */
export async function repeatOpening(asked: AskedTurn): Promise<TokenRecord[]> {
  const { turn, model, evidence } = asked;
  const length = unconstrainedLength(asked);
  if (
    !capabilitiesOf(turn.server).has('token-list') ||
    !isRepeatable(turn.settings) ||
    asked.idsBefore(length).length === length
  )
    return [];
  const { model: name, lora } = evidence.requestBody ?? {};
  const fields = {
    model: name,
    lora,
    prompt: await model.promptIds(),
    n_predict: length,
    return_tokens: true,
  };
  const reply = await model
    .post('/completion', JSON.stringify({ ...ownSampler(asked), ...fields }))
    .catch((error: unknown) => {
      if (isFailure(error, 'server-refused')) return undefined;
      throw error;
    });
  const ids = asArray(asObject(reply)?.tokens).map(asCount);
  if (ids.length !== length || ids.some((id, index) => (turn.tokens.at(index).id ?? id) !== id)) return [];
  return ids.flatMap((id, index): TokenRecord[] =>
    turn.tokens.at(index).id === null ? [{ type: 'token', index, origin: 'recovered', id }] : [],
  );
}
