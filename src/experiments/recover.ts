/**
 * Fills the gaps that a stream left. A filling must spell what the client got, have the gap's size, and lead to the next
 * token's recorded candidates.
 *
 * 1. A request with a seed or temperature 0 is repeated unstreamed, if at least a quarter of the reply is withheld. That
 *    one request fills every gap for which it passes these checks.
 * 2. Other gaps are searched position by position (`gap-search.ts`). The best filling is taken only if no second one is
 *    plausible. Without a seed, an unlikely second one is ruled out only where the grammar is known.
 * 3. If a second one remains, a repeat decides, however long the reply is. It fills gaps as far as the observed tokens match.
 * 4. Otherwise the gap stays, with its reason, and the gaps after it cannot be searched.
 */
import { Failure } from '../base/failure';
import { analyseRecords } from '../analysis/analyse';
import { plural } from '../base/quote';
import { capabilitiesOf } from '../trace/capabilities';
import type { TokenRecord } from '../trace/records';
import { MAX_AHEAD, searchGap, type GapPositions, type Filling } from './gap-search';
import { GapFit } from './gap-fit';
import { foundRecord, observedRecord } from './records';
import { repeatTurn, repeatOpening, type Repeat } from './repeat';
import { recoverText } from './text-only/recover-text';
import { isTextOnly } from '../turn/askable';
import type { AskedTurn } from './asked-turn';

export interface RecoveredCounts {
  recovered: number;
  remaining: number;
  summary: string;
}

const MAX_CONTROL_TOKENS = 200;
/** About as many tokens as a search makes the model write for each one that it finds. */
const REPEATED_PER_WITHHELD = 4;
const BEHIND_A_GAP = 'An earlier gap is not known, so the model cannot be asked from here.';

/** An unstreamed reply does not say how many pieces each split character had, so the sizes are searched too. */
async function searchSizes(asked: AskedTurn, ids: number[], gap: GapPositions): Promise<Filling> {
  const { turn, evidence } = asked;
  const left = turn.tokens.count - ids.length;
  if (gap.end === turn.tokens.count) return searchGap(asked, ids, gap, left);
  const most = Math.min(left, evidence.log.bytesBefore(evidence.log.rowAt(gap.end)));
  return searchGap(asked, ids, gap, 1, most);
}

/** Gives every position its record, since the observed tokens move too; or why it could not. */
async function searchUnnumbered(asked: AskedTurn, gaps: GapPositions[]): Promise<TokenRecord[] | string> {
  const { tokens } = asked.turn;
  const records: TokenRecord[] = [];
  const ids: number[] = [];
  let from = 0;
  for (const gap of [...gaps, { first: tokens.count, end: tokens.count }]) {
    for (; from < gap.first; from++) {
      const token = tokens.detail(from);
      records.push(observedRecord(ids.push(token.id ?? 0) - 1, token));
    }
    from = gap.end;
    if (gap.first === gap.end || ids.length >= tokens.count) continue;
    asked.context.onProgress?.('Recovering split characters', from / tokens.count);
    const filling = await searchSizes(asked, ids, gap);
    if ('failure' in filling) return filling.failure;
    for (const token of filling.tokens) records.push(foundRecord(ids.push(token.id) - 1, token));
  }
  return records.length === tokens.count ? records : 'The fillings do not add up to the length of the reply';
}

/** The runs of positions before `limit` that have no ID. */
function gapsOf({ turn: { tokens } }: AskedTurn, limit: number): GapPositions[] {
  const gaps = [];
  for (let first = 0; first < limit; first++) {
    let end = first;
    while (end < tokens.count && tokens.at(end).id === null) end++;
    if (end > first) gaps.push({ first, end });
    first = end;
  }
  return gaps;
}

function report({ context, turn }: AskedTurn, index: number): void {
  context.onProgress?.(`Recovering token ${index} of ${turn.tokens.count}`, index / turn.tokens.count);
}

/** Gives why it stopped, or `null` once every gap before `limit` is filled. */
async function searchGaps(asked: AskedTurn, limit: number): Promise<string | null> {
  const found: TokenRecord[] = [];
  const { tokens } = asked.turn;
  const ids: number[] = [];
  let failure = null;
  for (const gap of gapsOf(asked, limit)) {
    while (ids.length < gap.first) ids.push(tokens.at(ids.length).id ?? 0);
    report(asked, gap.first);
    const filling = await searchGap(asked, ids, gap);
    if ('failure' in filling) {
      failure = filling.failure;
      break;
    }
    for (const token of filling.tokens) found.push(foundRecord(ids.push(token.id) - 1, token));
  }
  if (breaksGrammar(asked, found)) return 'The filling that fits breaks the grammar';
  asked.open.add(found);
  return failure;
}

/** The grammar may have forced a token that is too unlikely to be listed, in place of one that fits. */
function breaksGrammar({ turn, open }: AskedTurn, found: TokenRecord[]): boolean {
  if (!turn.grammar?.text || found.length === 0) return false;
  const { tokens } = analyseRecords([...open.records, ...found], open.options);
  return found.some(
    ({ index }) =>
      tokens.at(index).state === 'violated' && (index === 0 || tokens.at(index - 1).state !== 'violated'),
  );
}

/** A repeat writes the whole reply again, where a search only reads the tokens that are known. */
function isWorthRepeating(asked: AskedTurn, limit: number): boolean {
  const { turn, evidence } = asked;
  const withheld = gapsOf(asked, limit).reduce((sum, { first, end }) => sum + end - first, 0);
  return (
    evidence.log.positionsExact &&
    // The fork can fail an unstreamed request, or run on with it after we have hung up.
    capabilitiesOf(turn.server).has('unstreamed-probabilities') &&
    turn.tokens.count <= withheld * REPEATED_PER_WITHHELD
  );
}

/** The gaps that a repeat fills as a search must: with the known text, and up to the next token's recorded candidates. */
function fillingsOf(asked: AskedTurn, repeat: Repeat, limit: number): TokenRecord[] {
  const found = gapsOf(asked, limit).flatMap(({ first, end }) => {
    const tokens = repeat.tokens.filter(({ index }) => index >= first && index < end);
    const spelled = tokens.map(({ id, piece, candidates }) => ({
      piece: piece ?? null,
      control: candidates?.find((candidate) => candidate.id === id)?.piece.length === 0,
    }));
    const fits =
      tokens.length === end - first &&
      (end === asked.turn.tokens.count || repeat.agreed?.has(end)) &&
      new GapFit(asked.turn, asked.dialect, first, end).fits(spelled);
    return fits ? tokens : [];
  });
  return breaksGrammar(asked, found) ? [] : found;
}

/** Throws unless the server gives the recorded probabilities just before the first gap. */
async function confirmServer(asked: AskedTurn, limit: number, repeat?: Repeat): Promise<void> {
  const known = asked.idsBefore(limit);
  const witness = known.findLastIndex((_, index) => asked.turn.tokens.at(index).p !== null);
  if (witness === -1 || repeat?.agreed?.has(witness)) return;
  const [gap] = gapsOf(asked, limit);
  // The same request begins the search.
  await asked.confirmServer(known.slice(0, witness), gap ? Math.min(gap.end - witness, MAX_AHEAD) : 0);
}

/** Gives why a gap stays, or `null`. */
async function fillNumbered(asked: AskedTurn, limit: number, earlier?: Repeat): Promise<string | null> {
  let failure = await searchGaps(asked, limit);
  if (failure === null) return null;
  // One that took another path may not do so again, now that the server has the prompt in its cache.
  const repeat = earlier && earlier.failure === undefined ? earlier : await repeatTurn(asked);
  asked.open.add(repeat.tokens.filter(({ index, id }) => asked.turn.tokens.at(index).id !== id));
  if (repeat.failure !== undefined) {
    if (repeat.tokens.length > 0) failure = await searchGaps(asked, limit);
    return failure && `${failure}, and ${repeat.failure}.`;
  }
  if ((await searchGaps(asked, limit)) === null) return null;
  asked.open.add(await repeatOpening(asked));
  await fillProbabilities(asked, limit);
  failure = await searchGaps(asked, limit);
  return failure && `${failure}, and the repeated request leaves it out too.`;
}

async function fillUnnumbered(asked: AskedTurn, gaps: GapPositions[]): Promise<string | null> {
  const found = await searchUnnumbered(asked, gaps);
  if (typeof found === 'string')
    return `${found}, and an unstreamed reply does not give the sizes of its gaps.`;
  asked.open.add(found);
  return null;
}

async function fillGaps(asked: AskedTurn, limit: number, repeat?: Repeat): Promise<void> {
  const gaps = gapsOf(asked, asked.turn.tokens.count);
  const numbered = asked.evidence.log.positionsExact || gaps.length < 2;
  const why = await (numbered ? fillNumbered(asked, limit, repeat) : fillUnnumbered(asked, gaps));
  if (why === null) return;
  gapsOf(asked, limit).forEach(({ first }, at) => {
    const reason = at === 0 ? why : BEHIND_A_GAP;
    if (asked.evidence.gapReasons.get(first) !== reason)
      asked.open.add({ type: 'gap', index: first, reason });
  });
}

/** For tokens that came with an ID alone, as speculative ones do. */
async function fillProbabilities(asked: AskedTurn, limit: number): Promise<void> {
  const { tokens } = asked.turn;
  const ids = asked.idsBefore(limit);
  const found: TokenRecord[] = [];
  for (const [index, id] of ids.entries()) {
    if (tokens.at(index).p !== null || tokens.detail(index).candidates.length > 0) continue;
    report(asked, index);
    const options = await asked.model.optionsAfter(ids.slice(0, index));
    const piece = (await asked.model.spell(id)) ?? tokens.at(index).piece;
    found.push(foundRecord(index, { id, piece, options }));
  }
  asked.open.add(found);
}

/** Control tokens come with no text, and a token outside its own candidates with the text released at its step. */
async function fillPieces(asked: AskedTurn): Promise<void> {
  const { evidence, open, model } = asked;
  const { log } = evidence;
  const { tokens } = asked.turn;
  const chosen = Array.from({ length: tokens.count }, (_, index) => tokens.at(index));
  for (const { index, id, piece, origin } of chosen) {
    if (id === null || origin !== 'observed' || piece === null || index === 0) continue;
    const known = log.vocabulary.pieceOf(id);
    const own = known ?? (await model.spell(id));
    if (own === null || own === piece) continue;
    // The fork sends a held token empty, so that one is observed, and its text comes with the next.
    const hasHeldText = typeof own === 'string' && typeof piece === 'string' && piece.endsWith(own);
    if (!hasHeldText && (known !== null || chosen[index - 1]?.origin !== 'recovered')) continue;
    open.add({ ...observedRecord(index, tokens.detail(index)), piece: own });
  }
  const unspelled = chosen.flatMap(({ id, piece }) => (id !== null && piece === null ? [id] : []));
  for (const id of new Set([...unspelled, ...log.vocabulary.unspelledIds().slice(0, MAX_CONTROL_TOKENS)])) {
    const piece = await model.spell(id);
    if (piece !== null) open.add({ type: 'piece', id, piece });
  }
}

export interface RecoveryOptions {
  /** How many tokens were unknown at first, where an earlier attempt has found some. */
  before?: number;
  /** Off where a repeated request takes too long. The search then comes first. */
  repeatFirst?: boolean;
}

/** Recovers the tokens before `limit`. */
export async function recover(
  asked: AskedTurn,
  limit = asked.turn.tokens.count,
  { before = asked.turn.unknownTokens, repeatFirst = true }: RecoveryOptions = {},
): Promise<RecoveredCounts> {
  if (isTextOnly(asked.evidence)) {
    const reason = await recoverText(asked, recover);
    if (reason === null) await fillProbabilities(asked, asked.turn.tokens.count);
    else if (asked.evidence.gapReasons.get(0) !== reason) asked.open.add({ type: 'gap', index: 0, reason });
  } else if (before > 0) {
    const repeat = repeatFirst && isWorthRepeating(asked, limit) ? await repeatTurn(asked) : undefined;
    await confirmServer(asked, limit, repeat);
    if (repeat) asked.open.add(fillingsOf(asked, repeat, limit));
    await fillGaps(asked, limit, repeat);
    await fillProbabilities(asked, limit);
  }
  await fillPieces(asked);
  const remaining = asked.turn.unknownTokens;
  const recovered = before - remaining;
  const reason = asked.evidence.gapReasons.get(asked.idsBefore(limit).length) ?? '';
  const doubt = asked.evidence.log.onlyLikely ? ' They are the likeliest spelling of the text.' : '';
  const summary =
    before === 0
      ? 'No token was withheld.'
      : remaining === 0
        ? `Recovered ${plural(recovered, 'token')}.${doubt}`
        : `Recovered ${recovered} of ${plural(before, 'token')}. ${reason}`.trim();
  return { recovered, remaining, summary };
}

/** Throws unless every ID before `limit` is known afterwards. */
export async function recoverBefore(asked: AskedTurn, limit: number): Promise<void> {
  if (asked.idsBefore(limit).length === limit) return;
  await recover(asked, limit);
  const known = asked.idsBefore(limit).length;
  if (known === limit) return;
  const reason = asked.evidence.gapReasons.get(known) ?? '';
  throw new Failure(
    'not-possible',
    `Token ${known} is withheld, so the model cannot go on from a later one. ${reason}`.trim(),
  );
}
