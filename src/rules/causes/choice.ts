/** Why the server emitted the token that it did, as far as probabilities, grammar and settings show. */
import { isForcedByBudget } from '../../turn/reasoning-budget';
import { distortingSettings, samplerOdds } from '../../turn/sampler';
import type { Candidate, Cause, ChoiceFacts, TokenDetail } from '../../turn/types';
import { capabilitiesOf } from '../../trace/capabilities';
import { pieceLabel, type Piece } from '../../trace/piece';
import { percent, quote, visible } from '../../base/quote';
import type { TextRange } from '../../dialects/types';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { wordPhrase } from '../wording';

export interface Choice {
  /** `masked` is proven by the grammar's text; `overridden` is a token beyond the sampler's reach. */
  kind: 'favourite' | 'masked' | 'overridden' | 'sampled';
  cause: Cause;
  token: TokenDetail;
  favourite: Candidate;
  facts: ChoiceFacts;
  evidence: string[];
}

export function quotePiece(piece: Piece | null): string {
  return piece === null ? 'a control token' : quote(pieceLabel(piece));
}

function factsOf(kind: ChoiceFacts['kind'], { piece, p }: Candidate): ChoiceFacts {
  return { kind, wanted: piece === null ? null : pieceLabel(piece), p: Number.isNaN(p) ? null : p };
}

export function maskEvidence({ refusal, stateInferred }: TokenDetail): string[] {
  if (refusal === null) return [];
  return [
    `The rule ${quote(refusal.rule)} wanted ${refusal.expected
      .slice(0, 4)
      .map((text) => quote(text))
      .join(' or ')}: ${quote(refusal.definition, 240)}`,
    ...(refusal.onlyCharacter === undefined
      ? []
      : [`Only the character ${quote(refusal.onlyCharacter)} fits there.`]),
    `The way there: ${refusal.rulePath.map((rule) => visible(rule)).join(' › ')}`,
    ...(stateInferred
      ? ['The grammar state was carried over withheld tokens, and the observed tokens fit it.']
      : []),
  ];
}

function isOutOfReach({ candidates, rank, p }: TokenDetail, context: RuleContext): boolean {
  const listed = candidates.map((candidate) => candidate.p);
  const probabilities = rank === null ? [...listed, p ?? 0] : listed;
  const own = rank === null ? listed.length : rank - 1;
  // Near a tie, rounding in the server decides which is first.
  const tied = (probabilities[own] ?? 0) > 0.99 * (listed[0] ?? 0);
  return !tied && samplerOdds(probabilities, context.turn.settings)?.[own] === 0;
}

/** The server's own word that the grammar refused a sampled token, whose probability may not be known. */
function loggedRefusal(token: TokenDetail): Choice | null {
  if (token.refused === undefined) return null;
  const listed = token.candidates.find(({ id }) => id === token.refused?.id);
  const favourite = listed ?? { ...token.refused, p: NaN, chosen: false, masked: true };
  const wanted = quotePiece(favourite.piece);
  const logged = `The server's log says that it sampled ${wanted}, which the grammar refused, and then emitted ${quotePiece(token.piece)}.`;
  return {
    kind: 'masked',
    cause: 'grammar',
    token,
    favourite,
    facts: factsOf('masked', favourite),
    evidence: [logged, ...maskEvidence(token)],
  };
}

/** `null` where neither the model's own probabilities nor a log says what it wanted at the position. */
export function explainChoice(context: RuleContext, index: number): Choice | null {
  const token = context.turn.tokens.detail(index);
  const favourite = token.candidates[0];
  if (favourite === undefined || token.p === null || context.evidence.reply.postSampling)
    return loggedRefusal(token);
  if (token.refused && !favourite.masked) return loggedRefusal(token);
  const base = { token, favourite };
  const emitted = `The server emitted ${quotePiece(token.piece)}, to which the model gave ${percent(token.p)}.`;

  const distorting = distortingSettings(context.turn.settings);
  const biased =
    distorting.includes('logit_bias') && capabilitiesOf(context.turn.server).has('biased-probabilities');
  if (favourite.chosen && biased) {
    return {
      ...base,
      kind: 'favourite',
      cause: 'unknown',
      facts: factsOf('favourite-under-bias', favourite),
      evidence: ["This server's probabilities include `logit_bias`, so the model's own are not known."],
    };
  }
  if (favourite.chosen) {
    return {
      ...base,
      kind: 'favourite',
      cause: 'model',
      facts: factsOf('favourite', favourite),
      evidence: [],
    };
  }
  if (isForcedByBudget(context.turn, index)) {
    return {
      ...base,
      kind: 'sampled',
      cause: 'sampler',
      facts: factsOf(distorting.length > 0 ? 'sampled' : 'budget', favourite),
      evidence: [
        emitted,
        ...(distorting.length > 0
          ? [
              `A reasoning budget may have run out here, or one of these settings did it: ${distorting.join(', ')}.`,
            ]
          : []),
      ],
    };
  }
  // Older builds leave the grammar asleep over a call that the reasoning runs into.
  const mayBeAsleep =
    context.turn.grammar?.lazy === true &&
    context.turn.calls.some(
      ({ inReasoning, start, end }) => inReasoning && start <= token.start && token.start < end,
    );
  if (favourite.masked && (!mayBeAsleep || isOutOfReach(token, context))) {
    return {
      ...base,
      kind: 'masked',
      cause: 'grammar',
      facts: factsOf('masked', favourite),
      evidence: [emitted, ...maskEvidence(token)],
    };
  }
  const penalties =
    distorting.length > 0 ? [`These sampler settings were on: ${distorting.join(', ')}.`] : [];
  if (favourite.masked === false) {
    const free = token.state === 'none' ? 'There was no grammar.' : "The grammar allowed the model's choice.";
    return {
      ...base,
      kind: 'sampled',
      cause: 'sampler',
      facts: factsOf('sampled', favourite),
      evidence: [emitted, free, ...penalties],
    };
  }
  if (!isOutOfReach(token, context)) {
    return {
      ...base,
      kind: 'sampled',
      cause: 'unknown',
      facts: factsOf('passed-over', favourite),
      evidence: [emitted, ...penalties],
    };
  }
  const reach = `${distorting.length > 0 ? 'Without its penalties, the' : 'The'} sampler could not have picked that token under the turn's settings.`;
  return {
    ...base,
    kind: 'overridden',
    cause: 'unknown',
    facts: { ...factsOf('overridden', favourite), penalties: distorting.length > 0 },
    evidence: [emitted, reach, ...penalties],
  };
}

/** How far back a forced token can still explain what follows it. */
const LOOK_BACK = 2;

/** A favourite that follows a forced token is not the model's free choice. Gives that token, or else this one. */
export function forcedStart(context: RuleContext, index: number): number {
  if (explainChoice(context, index)?.kind !== 'favourite') return index;
  for (let earlier = index - 1; earlier >= Math.max(0, index - LOOK_BACK); earlier--) {
    const kind = explainChoice(context, earlier)?.kind;
    if (kind === 'masked' || kind === 'overridden') return earlier;
  }
  return index;
}

/** The choice behind the text at `offset`. */
export function explainText(context: RuleContext, offset: number): Choice | null {
  const index = context.turn.tokens.indexAt(offset);
  const choice = index === null ? null : explainChoice(context, index);
  if (index === null || choice === null) return null;
  const start = forcedStart(context, index);
  const forced = start === index ? null : explainChoice(context, start);
  if (forced === null) return choice;
  return {
    ...choice,
    cause: 'unknown',
    facts: { ...forced.facts, earlier: true },
    evidence: forced.evidence,
  };
}

/** A place in the text, with the cause that its token's probabilities show. */
export function atText(
  context: RuleContext,
  { start, end }: TextRange,
): Pick<DraftFinding, 'range' | 'cause' | 'evidence'> {
  const range = { start, end: Math.min(end, context.turn.text.length) };
  const choice = explainText(context, start);
  if (choice === null) return { range };
  return {
    range,
    cause: choice.cause,
    evidence: [`At this token, ${wordPhrase(choice.facts).text}.`, ...choice.evidence],
  };
}

/** The remedy for a wrong token depends on who chose it. */
export const WRONG_TOKEN_ADVICE: Rule['adviceByCause'] = {
  grammar: ['other-build', 'own-template', 'If the token is still masked, report the grammar.'],
  sampler: ['penalties-off', 'lower-temperature'],
  model: ['Look in the Prompt tab for an example that the model copies.', 'better-model', 'other-back-end'],
};
