/** Both sides at the first difference, and what their candidates say about it. */
import { distortingSettings, samplerOdds } from '../turn/sampler';
import type { AnalysedTurn } from '../turn/types';
import { asNumber } from '../base/json';
import { pieceLabel } from '../trace/piece';
import { percent, quote } from '../base/quote';
import type { CandidateView } from '../view/model';
import { candidateViews } from '../view/wording/tokens';
import { wasCut } from './early-end';
import type { TurnPosition } from './first-difference';
import { ruleAt } from './grammar-rules';
import type { Divergence, Pair, Side } from './types';

const CONTEXT = 80;
const SIDES = [
  ['a', 'b'],
  ['b', 'a'],
] as const;

function sideOf(turn: AnalysedTurn, { offset, token: index, ended }: TurnPosition): Side {
  const token = index === null ? null : turn.tokens.detail(index);
  const start = token?.piece ? token.start : offset;
  const continuation = turn.text.slice(start, start + CONTEXT).toWellFormed();
  const endIndex = ended && turn.tokens.count > 0 ? turn.tokens.count : null;
  return {
    index: (token?.gap?.count ?? 1) === 1 ? (index ?? endIndex) : null,
    id: token?.id ?? null,
    text: token?.piece ? pieceLabel(token.piece) : (/^\s*\S{0,16}/u.exec(continuation)?.[0] ?? ''),
    p: token?.p ?? null,
    candidates: candidateViews(token?.candidates ?? []),
    state: token?.state ?? 'unknown',
    rule: token && turn.grammar && ruleAt(token, turn.grammar.text),
    lead: turn.text.slice(Math.max(0, start - CONTEXT), start).toWellFormed(),
    ended: ended ?? false,
    continuation,
  };
}

function among({ candidates }: Side, { text }: Side): CandidateView | undefined {
  return candidates.find((candidate) => candidate.text === text);
}

/** `null` where the settings or the candidates are not known. */
function canPick(
  { candidates }: Side,
  candidate: CandidateView | undefined,
  { settings }: AnalysedTurn,
): boolean | null {
  const allowed = candidates.filter(({ masked }) => masked !== true);
  if (distortingSettings(settings).length > 0) return null;
  const probabilities = allowed.map(({ p }) => p);
  const odds = samplerOdds(probabilities, settings);
  if (odds === null || allowed.length === 0) return null;
  return candidate !== undefined && (odds[allowed.indexOf(candidate)] ?? 0) > 0;
}

type DivergenceCause = Pick<Divergence, 'cause' | 'mayBeSampling' | 'explanation'>;

function byEnd(sides: Pair<Side>, turns: Pair<AnalysedTurn>): DivergenceCause | null {
  for (const [own] of SIDES) {
    if (!sides[own].ended) continue;
    const turn = turns[own];
    const why = turn.message?.finishReason === 'length' ? 'a limit on tokens' : 'a lost connection';
    const explanation = wasCut(turn)
      ? `${own.toUpperCase()} was cut off there by ${why}, and the other goes on.`
      : `${own.toUpperCase()} stops there, and the other goes on.`;
    return { cause: 'unknown', mayBeSampling: false, explanation };
  }
  return null;
}

function byMask(sides: Pair<Side>): DivergenceCause | null {
  for (const [own, other] of SIDES) {
    const wanted = among(sides[own], sides[other]);
    const [favourite] = sides[own].candidates;
    const masked = wanted?.masked
      ? wanted
      : favourite?.masked && !sides[other].candidates[0]?.masked
        ? favourite
        : null;
    if (masked === null) continue;
    const chosen = masked === wanted ? `which ${other.toUpperCase()} chose` : "the model's choice";
    const explanation = `${own.toUpperCase()}'s grammar masked ${quote(masked.text ?? '')} (${percent(masked.p)}), ${chosen}. This is not sampling.`;
    return { cause: 'grammar', mayBeSampling: false, explanation };
  }
  return null;
}

function bySampler(sides: Pair<Side>, turns: Pair<AnalysedTurn>): DivergenceCause {
  const explained = (mayBeSampling: boolean, explanation: string): DivergenceCause => ({
    cause: 'unknown',
    mayBeSampling,
    explanation,
  });
  for (const [own] of SIDES) {
    const side = sides[own];
    const name = own.toUpperCase();
    const [favourite] = side.candidates;
    const tied = (side.p ?? 0) > 0.99 * (favourite?.p ?? 0);
    const chosen = side.candidates.find((candidate) => candidate.chosen);
    if (favourite && !tied && canPick(side, chosen, turns[own]) === false)
      return explained(
        false,
        `${name}'s sampler could not have picked its token over ${quote(favourite.text ?? '')} (${percent(favourite.p)}), so it was overridden, probably by the grammar.`,
      );
  }
  const reach = SIDES.map(([own, other]) => canPick(sides[own], among(sides[own], sides[other]), turns[own]));
  if (reach.includes(true))
    return explained(
      true,
      "This may be just sampling: one side's sampler could have picked either token. Run both at temperature 0 to rule that out.",
    );
  const greedy = SIDES.every(([own]) => (asNumber(turns[own].settings.temperature) ?? 1) <= 0);
  if (reach.includes(null) && !greedy)
    return explained(
      true,
      'This may be just sampling: the probabilities and sampler settings that would rule it out are not all known.',
    );
  const close = SIDES.every(
    ([own, other]) => (among(sides[own], sides[other])?.p ?? 0) > 0.8 * (sides[own].p ?? 1),
  );
  return close
    ? explained(false, 'The two tokens are nearly tied, so rounding in the server can decide between them.')
    : explained(
        false,
        "This is not sampling: neither sampler could have picked the other's token. Look at the differences in model, prompt and grammar.",
      );
}

export function divergenceAt(turns: Pair<AnalysedTurn>, places: Pair<TurnPosition>): Divergence {
  const sides = { a: sideOf(turns.a, places.a), b: sideOf(turns.b, places.b) };
  const isCut = SIDES.some(([own]) => sides[own].ended && wasCut(turns[own]));
  const explanation = (isCut ? null : byMask(sides)) ?? byEnd(sides, turns) ?? bySampler(sides, turns);
  return { ...sides, offset: places.a.offset, lead: sides.a.lead, ...explanation };
}
