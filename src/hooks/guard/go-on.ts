/** Lets the model write its reply on from a position, with no grammar and no penalty. Only what comes after is generated. */
import { TurnAnalysis } from '../../analysis/analyse';
import { ownLimit } from '../../apis/fields';
import { hasMedia } from '../../apis/request';
import { askedBody } from '../../backends/asking-again';
import type { Model, TextModel } from '../../backends/backend';
import type { Upstream } from '../../backends/client';
import { backendOf } from '../../backends/registry';
import { hasEnded, reachByText, textBefore } from '../../backends/text-position';
import { type ChosenToken, endTexts, writeOn, type WrittenOn } from '../../backends/write-on';
import { Failure } from '../../base/failure';
import { asArray, asString, isDefined } from '../../base/json';
import { dialectById } from '../../dialects/registry';
import { capabilitiesOf } from '../../trace/capabilities';
import { pieceLabel, samePiece } from '../../trace/piece';
import { header } from '../../trace/records';
import type { TurnContext } from '../../turn/context';
import type { AnalysisOptions } from '../../turn/options';
import { GREEDY, scalarSampler } from '../../turn/sampler';
import type { AnalysedTurn, Candidate } from '../../turn/types';

export interface Asking {
  upstream: Upstream;
  signal: AbortSignal;
  options: AnalysisOptions;
}

export interface GoOnPoint {
  /** In the reply's text. */
  offset: number;
  /** Its position, where that is known. */
  token?: number;
  /** The token to take there. */
  candidate?: Candidate;
  /** The call whose end is enough. Without one, the model had ended its turn here, and now goes on to a later end. */
  call?: number;
}

export interface WentOn {
  /** The whole reply, with the new text in it. */
  reply: TurnContext;
  text: string;
  generated: number;
  /** The tokens that the whole reply stands for. */
  length: number;
}

/** A mended value is about as long as the damaged one. */
const SPARE_TOKENS = 8;
/** For a request that sets no limit. */
const MOST_TOKENS = 16_384;
/** A token less likely than this is noise, and not what the model would have written. */
const LEAST_LIKELY = 1e-4;

interface Writer {
  /** How many tokens come before what it writes. */
  position: number;
  write(length: number): Promise<Pick<WrittenOn, 'text' | 'ended' | 'generated'>>;
}

export function canGoOn({ turn: { server, dialect }, evidence }: TurnContext): boolean {
  const can = capabilitiesOf(server);
  const hasRawRoute =
    can.has('streamed-probabilities') || (can.has('continues-text') && evidence.log.hasObserved);
  // With no dialect, the new text could not be read. A raw prompt has no place for an image.
  return hasRawRoute && dialectById(dialect) !== undefined && !hasMedia(evidence.requestBody ?? {});
}

/**
 * The IDs of the reply's text before `offset`. The stream withholds some, and recovering those would rewind the
 * server's cache to the reply's start, so their text is given to the server's tokenizer.
 */
async function idsBefore(
  model: Model,
  { tokens, text }: AnalysedTurn,
  offset: number,
  token?: number,
): Promise<number[]> {
  const ids: number[] = [];
  let spelled = 0;
  const spellUpTo = async (end: number): Promise<void> => {
    if (end > spelled) ids.push(...(await model.tokenise(text.slice(spelled, end))));
  };
  for (let index = 0; index < (token ?? tokens.count); index++) {
    const { id, piece, start, end } = tokens.at(index);
    if (end > offset) break;
    if (id === null || (piece !== null && piece !== text.slice(start, end))) continue;
    await spellUpTo(start);
    ids.push(id);
    spelled = end;
  }
  await spellUpTo(offset);
  return ids;
}

/** A turn that is to go on must not end where it ended before. */
async function bestNotEnding(
  model: Model,
  turn: AnalysedTurn,
  ids: readonly number[],
): Promise<ChosenToken[]> {
  for (const { id, logprob } of await model.optionsAfter(ids)) {
    if (Math.exp(logprob) < LEAST_LIKELY) break;
    const piece = await model.spell(id);
    if (!endTexts(turn).includes(pieceLabel(piece ?? ''))) return [{ id, piece }];
  }
  throw new Failure('not-possible', 'The model is sure that its turn ends here.');
}

async function writerByIds(
  model: Model,
  turn: AnalysedTurn,
  { offset, token, candidate, call }: GoOnPoint,
): Promise<Writer> {
  const ids = await idsBefore(model, turn, offset, token);
  const { id = null, piece = null } = candidate ?? {};
  const isEnding = call === undefined;
  const chosen = id === null ? [] : [{ id, piece: piece ?? (await model.spell(id)) }];
  if (isEnding) chosen.push(...(await bestNotEnding(model, turn, ids)));
  // Temperature 0 could make a loop of a long reasoning.
  const settings = isEnding ? { ...scalarSampler(turn.settings), ignore_eos: false } : GREEDY;
  return {
    position: (token ?? ids.length) + chosen.length,
    write: (length) => writeOn(model, turn, [ids, chosen], settings, length),
  };
}

async function writerByText(
  model: TextModel,
  turn: AnalysedTurn,
  { token, candidate }: GoOnPoint,
): Promise<Writer> {
  if (token === undefined || candidate === undefined)
    throw new Failure('not-possible', 'This server goes on only from a token that it has shown.');
  const isFavourite = samePiece(turn.tokens.detail(token).candidates[0]?.piece ?? null, candidate.piece);
  // Given the favourite's text, the server might cut it into other tokens. Left alone, the model writes it itself.
  const reached = isFavourite ? await reachByText(model, turn, token) : undefined;
  const chosen = reached ? '' : pieceLabel(candidate.piece ?? '');
  const given = reached ? '' : (await textBefore(model, turn, token)) + chosen;
  return {
    position: token,
    async write(length) {
      const run = reached ? await reached.run(GREEDY, length) : await model.complete(given, GREEDY, length);
      if (run === undefined)
        throw new Failure('not-possible', 'The model took another way before the fault.');
      return { text: chosen + run.text, generated: run.tokens.length, ended: hasEnded(run, length) };
    },
  };
}

function writerFor({ turn, evidence }: TurnContext, start: GoOnPoint, asking: Asking): Promise<Writer> {
  const { server, request, prompt } = turn;
  const backend = backendOf(server);
  const body = evidence.requestBody ?? {};
  const text =
    server && request && backend.textModel?.(asking, { server, ...request, request: body, prompt });
  if (text) return writerByText(text, turn, start);
  const model = backend.model?.(asking, askedBody(turn), body);
  if (model === undefined) throw new Failure('not-possible', 'This server cannot go on from a given token.');
  return writerByIds(model, turn, start);
}

/** Reads the model's own text, with no server's parser in between. */
function readWritten({ turn, evidence }: TurnContext, text: string, options: AnalysisOptions): TurnContext {
  const opener = dialectById(turn.dialect)?.reasoning.open ?? '';
  const startsInReasoning = turn.spans[0]?.kind === 'reasoning';
  const analysis = new TurnAnalysis({ ...options, dialect: turn.dialect });
  for (const record of [header('import'), turn.request, evidence.original, turn.server])
    if (record) analysis.push(record);
  analysis.push({ type: 'text', text: startsInReasoning ? opener + text : text });
  analysis.push({ type: 'end', reason: 'complete' });
  return analysis.ruleContext();
}

/** Where the server would have stopped for one of the agent's stop strings. */
function stopIn(text: string, from: number, { turn }: TurnContext): number | undefined {
  const stops = asArray([turn.settings.stop].flat()).map(asString).filter(isDefined).filter(Boolean);
  const places = stops
    .map((stop) => text.indexOf(stop, Math.max(0, from - stop.length + 1)))
    .filter((at) => at >= 0);
  return places.length > 0 ? Math.min(...places) : undefined;
}

export async function goOn(from: TurnContext, start: GoOnPoint, asking: Asking): Promise<WentOn> {
  const { turn, evidence } = from;
  const writer = await writerFor(from, start, asking);
  const room = Math.min(MOST_TOKENS, (ownLimit(evidence.requestBody ?? {}) ?? Infinity) - writer.position);
  const end = start.call === undefined ? undefined : turn.calls[start.call]?.end;
  const last = end === undefined ? null : turn.tokens.indexAt(end - 1);
  const expected = end === undefined ? room : Math.max(0, (last ?? 0) - writer.position) + SPARE_TOKENS;
  const before = turn.text.slice(0, start.offset);
  for (let [length, generated] = [Math.min(expected, room), 0]; length > 0;) {
    const written = await writer.write(length);
    generated += written.generated;
    const stop = stopIn(before + written.text, before.length, from);
    const text = (before + written.text).slice(0, stop);
    const reply = readWritten(from, text, asking.options);
    const isEnough = start.call !== undefined && reply.turn.calls[start.call]?.closed === true;
    if (isEnough || written.ended || stop !== undefined)
      return {
        reply,
        text: text.slice(before.length),
        generated,
        length: writer.position + written.generated,
      };
    length = length < room ? Math.min(8 * length, room) : 0;
  }
  throw new Failure('over-limit', 'The reply did not come to its end within the agent’s limit.');
}
