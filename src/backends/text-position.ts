/** Brings a model that takes only text back to a position of a turn. */
import type { WireToken } from '../apis/reply';
import { Failure } from '../base/failure';
import type { JsonObject } from '../base/json';
import { dialectById } from '../dialects/registry';
import { samePiece } from '../trace/piece';
import { GREEDY } from '../turn/sampler';
import type { AnalysedTurn, TokenDetail } from '../turn/types';
import { COMPARED_CANDIDATES, isSameChance } from './asking-again';
import type { TextModel, TextRun } from './backend';

export interface TextPosition {
  start: number;
  /** The first tokens from there at temperature 0. */
  likeliest: WireToken[];
  /** Nothing where the model took another way before the position. */
  run(settings: JsonObject, length: number): Promise<(TextRun & { ended: boolean }) | undefined>;
}

/** How many tokens the model may be left to write again. */
const FURTHEST_BACK = 200;
/** The server drops the pieces of a split character, so a run that is this much short may still have met its limit. */
const DROPPED_TOKENS = 4;
/** Enough of the likeliest way on to tell a fault's odds by. */
const FIRST_TOKENS = 16;
const MARKER = /^(?:<.+>|\[[A-Z_/]+\])$/;

export function hasEnded({ tokens }: TextRun, length: number): boolean {
  return tokens.length < length - DROPPED_TOKENS;
}

function agrees({ candidates, piece, p }: TokenDetail, again: WireToken | undefined): boolean {
  const recorded = candidates.length > 0 ? candidates.slice(0, COMPARED_CANDIDATES) : [{ piece, p: p ?? 0 }];
  return recorded.every((candidate) => {
    // A control token or a part of a character has no text to be found by.
    if (typeof candidate.piece !== 'string' && again !== undefined) return true;
    const match = again?.candidates.find((other) => samePiece(other.piece, candidate.piece));
    return isSameChance(candidate.p, match?.logprob);
  });
}

/**
 * The server may cut a text into other tokens than the model wrote. Where the probabilities show that, less
 * is given, and the model has to write the rest again, token for token.
 */
function givenLengths({ tokens }: AnalysedTurn, start: number): number[] {
  const earliest = Math.max(0, start - FURTHEST_BACK);
  const followsMarker = (index: number): boolean => MARKER.test(String(tokens.at(index - 1).piece));
  let afterMarker = start;
  while (afterMarker > earliest && !followsMarker(afterMarker)) afterMarker--;
  return [...new Set([start, start - 1, start - 2, afterMarker])].filter((length) => length >= earliest);
}

/** The turn's text before a token. Where a reasoning marker was dropped, the model says what whitespace follows it. */
export async function textBefore(model: TextModel, turn: AnalysedTurn, index: number): Promise<string> {
  const { open = '<think>', close = '</think>' } = dialectById(turn.dialect)?.reasoning ?? {};
  let text = '';
  const addMarker = async (marker: string): Promise<void> => {
    text += marker;
    text += /^\s*/.exec((await model.complete(text, GREEDY, 3)).text)?.[0] ?? '';
  };
  const isOpened =
    turn.text.trimStart().startsWith(open) || (await model.promptText()).trimEnd().endsWith(open);
  if (turn.message?.reasoning && !isOpened) await addMarker(open);
  for (let at = 0; at < index; at++) {
    const { start, end, gap } = turn.tokens.at(at);
    const own = turn.text.slice(start, end);
    if (gap && ['', close.trim()].includes(own.trim()) && !text.includes(close.trim()))
      await addMarker(close.trim());
    else text += own;
  }
  return text;
}

/** Throws unless the server gives the recorded probabilities at `token`. */
export async function reachByText(
  model: TextModel,
  turn: AnalysedTurn,
  token: number,
): Promise<TextPosition> {
  let start = token;
  // A text cannot end inside a character.
  while (start > 0 && Array.isArray(turn.tokens.at(start - 1).piece)) start--;
  for (const from of givenLengths(turn, start)) {
    const given = await textBefore(model, turn, from);
    const lead = Array.from({ length: start - from }, (_, at) => turn.tokens.at(from + at).piece);
    const run: TextPosition['run'] = async (settings, length) => {
      const { text, tokens } = await model.complete(given, settings, lead.length + length);
      if (!lead.every((piece, at) => samePiece(piece, tokens[at]?.released ?? null))) return undefined;
      const written = { text: text.slice(lead.join('').length), tokens: tokens.slice(lead.length) };
      return { ...written, ended: hasEnded(written, length) };
    };
    const likeliest = (await run(GREEDY, FIRST_TOKENS))?.tokens;
    if (likeliest && agrees(turn.tokens.detail(start), likeliest[0])) return { start, likeliest, run };
  }
  throw new Failure(
    'not-possible',
    `Given the turn's text, the server has other probabilities for token ${start} than the turn has. ` +
      'It may cut the text into other tokens, or have another model or template.',
  );
}
