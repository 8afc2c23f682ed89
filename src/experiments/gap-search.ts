/** Finds every plausible filling of one gap, the likeliest first, by asking the model token by token. */
import { distortingSettings, samplerOdds } from '../turn/sampler';
import { asNumber } from '../base/json';
import type { Piece } from '../trace/piece';
import { GapFit } from './gap-fit';
import type { Option } from '../backends/backend';
import type { AskedTurn } from './asked-turn';

export interface FoundToken {
  id: number;
  piece: Piece | null;
  control: boolean;
  options: Option[];
}

/** `end` is the first position after it. */
export interface GapPositions {
  first: number;
  end: number;
}

interface Path {
  whole: boolean;
  tokens: FoundToken[];
  weight: number;
}

export type Filling = { tokens: FoundToken[] } | { failure: string };

/** A second filling counts down to this share of the first one's weight. */
const RIVAL = 1e-4;
/** A grammar can force a token that the model finds unlikely. This much of that is not held against it. */
const FORCING = 1e-3;
/** Asked again in another batch, a probability may be off by this factor. */
const BATCH_NOISE = 1.5;
/** Past this size, repeating the request is cheaper than a request for each token. */
const MAX_GAP = 256;
/** What the model writes after it has left the known text is wasted, so one request reads no further ahead. */
export const MAX_AHEAD = 16;

/** Each option's chance against the best one that the known text leaves. */
function weigher({ turn, evidence }: AskedTurn): (p: number, best: number, top: number) => number {
  const temperature = asNumber(turn.settings.temperature) ?? 1;
  // A cold sampler follows the model's favourite only where no grammar can mask it.
  const cold = !evidence.mayHaveGrammar && distortingSettings(turn.settings).length === 0;
  const sharpness = 1 / Math.max(temperature, cold ? 0.1 : 1);
  return (p, best, top) => (p / Math.max(best, top * FORCING)) ** sharpness;
}

/**
 * Whether the sampler could not have left `found` for `rival`. That holds only if no grammar masked `found`,
 * which the caller checks where the grammar is known.
 */
function isOutOfReach({ turn, evidence }: AskedTurn, first: number, found: Path, rival: Path): boolean {
  const grammarKnown = turn.grammar
    ? turn.grammar.source !== 'attached' && turn.tokens.at(first).state !== 'unknown'
    : !evidence.mayHaveGrammar;
  if (!grammarKnown || distortingSettings(turn.settings).length > 0) return false;
  const fork = rival.tokens.findIndex(({ id }, at) => id !== found.tokens[at]?.id);
  const [kept = 0, left = 1] = [found, rival].map(({ tokens }) => {
    const token = tokens[fork];
    return Math.exp(token?.options.find(({ id }) => id === token.id)?.logprob ?? NaN);
  });
  const [least, most] = [kept / BATCH_NOISE, left * BATCH_NOISE];
  return least > most && samplerOdds([least, most], turn.settings)?.[1] === 0;
}

/** `ids` are all the tokens before the gap, which has from `fewest` to `size` tokens. */
export async function searchGap(
  asked: AskedTurn,
  ids: readonly number[],
  { first, end }: GapPositions,
  fewest = end - first,
  size = fewest,
): Promise<Filling> {
  const { model, turn } = asked;
  if (size > MAX_GAP) return { failure: 'It is too long to search' };
  const fit = new GapFit(turn, asked.dialect, first, end);
  const weigh = weigher(asked);
  const rival = distortingSettings(turn.settings).length > 0 ? RIVAL ** 2 : RIVAL;
  const next = end < turn.tokens.count ? turn.tokens.detail(end) : null;
  const open: Path[] = [{ tokens: [], weight: 1, whole: false }];
  let found: Path | undefined;

  for (let budget = 4 * size + 24; ;) {
    const path = open.sort((a, b) => a.weight - b.weight).pop();
    const least = rival * (found?.weight ?? 1);
    if (path === undefined || path.weight < least) break;
    if (found && isOutOfReach(asked, first, found, path)) continue;
    if (budget-- === 0) return { failure: 'Too many fillings are plausible' };
    const ahead = path.whole ? 0 : Math.min(size - path.tokens.length - (next ? 0 : 1), MAX_AHEAD);
    const after = (): Promise<Option[]> =>
      model.optionsAfter([...ids, ...path.tokens.map(({ id }) => id)], ahead);
    if (path.whole) {
      if (next && !asked.agrees(next, await after())) continue;
      if (found) return { failure: 'More than one filling is plausible' };
      found = path;
      continue;
    }

    const options = await after();
    const top = Math.exp(options[0]?.logprob ?? 0);
    let best = 0;
    for (const { id, piece, logprob } of options) {
      const weight = path.weight * weigh(Math.exp(logprob), Math.max(best, Math.exp(logprob)), top);
      if (weight < rival * least) break;
      const control = piece.length === 0;
      const token = { id, piece: control ? await asked.spell(id) : piece, control, options };
      const tokens = [...path.tokens, token];
      const whole = tokens.length >= fewest && fit.fits(tokens);
      if (!whole && !(tokens.length < size && fit.allows(tokens))) continue;
      best = Math.max(best, Math.exp(logprob));
      open.push({ tokens, weight, whole });
    }
  }
  return found ?? { failure: 'No filling fits the known text' };
}
