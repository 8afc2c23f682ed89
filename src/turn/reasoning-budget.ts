/**
 * When its reasoning budget runs out, the server writes a message and the closing marker itself, whatever the
 * grammar and the probabilities. A budget from the server's command line shows nowhere but in those tokens.
 */
import { firstEndingAfter } from './column';
import { asCount } from '../base/json';
import { END_TOKEN_TEXTS } from '../grammar/end-tokens';
import { samplerOdds } from './sampler';
import type { AnalysedTurn, TokenDetail } from './types';

/** In tokens. */
const LONGEST_MESSAGE = 200;
/** No penalty makes a token win that is this much less likely. */
const HOPELESS = 1e-4;

/** A candidate that the grammar allows was far likelier, so neither grammar nor sampler chose this token. */
function defiesSampler({ candidates, p }: TokenDetail, { settings }: AnalysedTurn): boolean {
  const rival = candidates.find(
    ({ masked, piece }) => masked === false || (masked === null && !END_TOKEN_TEXTS.has(String(piece))),
  );
  if (rival === undefined || p === null || p > rival.p * HOPELESS) return false;
  return (samplerOdds([rival.p, p], settings)?.[1] ?? 0) < HOPELESS;
}

export function isForcedByBudget(turn: AnalysedTurn, index: number): boolean {
  const { spans, tokens, settings, text } = turn;
  const { start } = tokens.at(index);
  const at = firstEndingAfter(spans, start);
  const [before, own] = [spans[at - 1], spans[at]];
  // The closing marker comes right after the reasoning.
  const closes =
    own?.kind === 'marker' && before?.kind === 'reasoning' && text.slice(own.start, start).trim() === '';
  const reasoning = closes ? before : own;
  if (reasoning?.kind !== 'reasoning') return false;
  const [first, last] = [tokens.indexAt(reasoning.start) ?? 0, tokens.indexAt(reasoning.end - 1) ?? index];
  const budget = asCount(settings.reasoning_budget_tokens ?? settings.thinking_budget_tokens);
  if (budget !== undefined) return index - first >= budget;
  const from = Math.max(first, last - LONGEST_MESSAGE);
  for (let earlier = index; earlier >= from; earlier--)
    if (defiesSampler(tokens.detail(earlier), turn)) return true;
  return false;
}
