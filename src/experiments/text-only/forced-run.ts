/** Makes the model write a given text or given tokens, which shows its own probabilities for them in one request. */
import { readEntries } from '../../apis/logprobs';
import type { WireToken } from '../../apis/reply';
import { optionsOf } from '../../backends/backend';
import { isFailure } from '../../base/failure';
import { asArray, asCount, asObject, isDefined } from '../../base/json';
import { capabilitiesOf } from '../../trace/capabilities';
import type { AskedTurn } from '../asked-turn';
import { GREEDY } from '../../turn/sampler';
import { byteText } from '../gap-fit';
import type { FoundToken } from '../gap-search';
import { literal } from './known-text';

const CANDIDATES = 40;
const MAY_BE_END_TOKEN = /<.+>|\[.+\]/;

export type KnownToken = Pick<FoundToken, 'id' | 'piece'>;

export interface ScoredToken extends FoundToken {
  logprob: number;
}

interface ForcedTokens {
  ids: number[];
  /** The first pieces of a split character have none. */
  entries: WireToken[];
}

async function run(
  asked: AskedTurn,
  before: number[],
  grammar: string,
  limit: number,
): Promise<ForcedTokens> {
  const { model, turn, evidence } = asked;
  const settings = { ...GREEDY, grammar };
  if (!capabilitiesOf(turn.server).has('token-list')) {
    const steps = await model.complete(before, { ...settings, max_tokens: limit });
    const entries = steps.flatMap(({ tokens }) => tokens);
    return { ids: entries.map(({ id }) => id ?? undefined).filter(isDefined), entries };
  }
  const { model: name, lora } = evidence.requestBody ?? {};
  const prompt = [...(await model.promptIds()), ...before];
  const fields = { model: name, lora, prompt, n_predict: limit, n_probs: CANDIDATES, return_tokens: true };
  const reply = asObject(await model.post('/completion', JSON.stringify({ ...settings, ...fields })));
  return {
    ids: asArray(reply?.tokens).map(asCount).filter(isDefined),
    entries: readEntries({ postSampling: false }, reply?.completion_probabilities),
  };
}

/** The likeliest token that the grammar allows, at each step up to the end token. `before` must end a character. */
export async function forceGrammar(
  asked: AskedTurn,
  before: number[],
  grammar: string,
  limit: number,
): Promise<ScoredToken[]> {
  const { ids, entries } = await run(asked, before, grammar, limit);
  const tokens: ScoredToken[] = [];
  let next = 0;
  for (const [at, id] of ids.entries()) {
    const entry = entries[next]?.id === id ? entries[next++] : undefined;
    const listed = optionsOf(entry);
    const options =
      listed.length > 0 ? listed : await asked.model.optionsAfter([...before, ...ids.slice(0, at)]);
    const own = options.find((option) => option.id === id);
    const piece = own?.piece.length ? own.piece : await asked.model.spell(id);
    const logprob = own?.logprob ?? entry?.logprob ?? -Infinity;
    tokens.push({ id, piece, control: own?.piece.length === 0, options, logprob });
  }
  return tokens;
}

export function bytesOf(tokens: readonly KnownToken[]): string {
  return tokens.map(({ piece }) => byteText(piece ?? '')).join('');
}

/**
 * A grammar that allows no token at some step ends the server's process. Asking by ID does that for part of a
 * character and for an end token, so whatever may be one of these is asked for by its text.
 */
function grammarOf(tokens: readonly KnownToken[]): string {
  const parts: string[] = [];
  let text = '';
  for (const { id, piece } of tokens) {
    if (typeof piece === 'string' && piece !== '' && !MAY_BE_END_TOKEN.test(piece)) {
      parts.push(literal(text), `<[${id}]>`);
      text = '';
    } else text += byteText(piece ?? '');
  }
  return `root ::= ${[...parts, literal(text)].join(' ')}`;
}

/** `ends` adds the end token that the model likes best. `null` where the server writes other tokens. */
export async function forceTokens(
  asked: AskedTurn,
  wanted: readonly KnownToken[],
  ends: boolean,
): Promise<ScoredToken[] | null> {
  const length = wanted.length + (ends ? 1 : 0);
  const tokens = await forceGrammar(asked, [], grammarOf(wanted), length).catch((error: unknown) => {
    if (isFailure(error, 'server-refused')) return [];
    throw error;
  });
  return tokens.length === length && bytesOf(tokens.slice(0, wanted.length)) === bytesOf(wanted)
    ? tokens
    : null;
}
