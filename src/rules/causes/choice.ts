/** Why the server emitted the token that it did, as far as probabilities, grammar and settings show. */
import { distortingSettings, samplerOdds } from '../../turn/sampler';
import type { Candidate, Cause, TokenDetail } from '../../turn/types';
import { pieceLabel, type Piece } from '../../trace/piece';
import { percent, quote, visible } from '../../base/quote';
import type { RuleContext } from '../rule';

export interface Choice {
  /** `masked` is proven by the grammar's text; `overridden` is a token beyond the sampler's reach. */
  kind: 'favourite' | 'masked' | 'overridden' | 'sampled';
  cause: Cause;
  token: TokenDetail;
  favourite: Candidate;
  /** A clause for a headline. */
  clause: string;
  evidence: string[];
}

export function quotePiece(piece: Piece | null): string {
  return piece === null ? 'a control token' : quote(pieceLabel(piece));
}

function withOdds({ piece, p }: Candidate): string {
  return `${quotePiece(piece)} (${percent(p)})`;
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
  const clause = `the grammar masked the model's choice ${listed ? withOdds(listed) : wanted}`;
  return {
    kind: 'masked',
    cause: 'grammar',
    token,
    favourite,
    clause,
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
  if (favourite.chosen && context.turn.server?.flavor === 'fork' && distorting.includes('logit_bias')) {
    return {
      ...base,
      kind: 'favourite',
      cause: 'unknown',
      clause: `it was the likeliest token (${percent(favourite.p)}) under a logit bias`,
      evidence: ["This server's probabilities include `logit_bias`, so the model's own are not known."],
    };
  }
  if (favourite.chosen) {
    return {
      ...base,
      kind: 'favourite',
      cause: 'model',
      clause: `it was the model's own choice (${percent(favourite.p)})`,
      evidence: [],
    };
  }
  if (favourite.masked) {
    const clause = `the grammar masked the model's choice ${withOdds(favourite)}`;
    return { ...base, kind: 'masked', cause: 'grammar', clause, evidence: [emitted, ...maskEvidence(token)] };
  }
  const preferred = `the model preferred ${withOdds(favourite)}`;
  const penalties =
    distorting.length > 0 ? [`These sampler settings were on: ${distorting.join(', ')}.`] : [];
  if (favourite.masked === false) {
    const free = token.state === 'none' ? 'There was no grammar.' : "The grammar allowed the model's choice.";
    return {
      ...base,
      kind: 'sampled',
      cause: 'sampler',
      clause: `${preferred}, and the sampler picked this`,
      evidence: [emitted, free, ...penalties],
    };
  }
  if (!isOutOfReach(token, context)) {
    return {
      ...base,
      kind: 'sampled',
      cause: 'unknown',
      clause: preferred,
      evidence: [emitted, ...penalties],
    };
  }
  const suspect = distorting.length > 0 ? 'by the grammar or a penalty' : 'probably by the grammar';
  const reach = `${distorting.length > 0 ? 'Without its penalties, the' : 'The'} sampler could not have picked that token under the turn's settings.`;
  return {
    ...base,
    kind: 'overridden',
    cause: 'unknown',
    clause: `${preferred} and was overridden, ${suspect}`,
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
    clause: `just before it, ${forced.clause}`,
    evidence: forced.evidence,
  };
}
