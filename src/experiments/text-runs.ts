/** Brings a model that takes only text back to a position of a turn, and lets it go on from there. */
import type { WireToken } from '../apis/reply';
import type { TextModel, TextRun } from '../backends/backend';
import { Failure } from '../base/failure';
import type { JsonObject } from '../base/json';
import { dialectById } from '../dialects/registry';
import { samePiece } from '../trace/piece';
import { NEUTRAL_SETTINGS } from '../turn/sampler';
import type { AnalysedTurn, TokenDetail } from '../turn/types';

export const GREEDY: JsonObject = { ...NEUTRAL_SETTINGS, temperature: 0 };
const COMPARED_CANDIDATES = 3;
/** How many tokens the model may be left to write again. */
const FURTHEST_BACK = 200;
const DROPPED_TOKENS = 4;
const MARKER = /^(?:<.+>|\[[A-Z_/]+\])$/;

/** Up to the noise of batching. */
function agrees({ candidates, piece, p }: TokenDetail, again: WireToken | undefined): boolean {
  const recorded = candidates.length > 0 ? candidates.slice(0, COMPARED_CANDIDATES) : [{ piece, p: p ?? 0 }];
  return recorded.every((candidate) => {
    // A control token or a part of a character has no text to be found by.
    if (typeof candidate.piece !== 'string' && again !== undefined) return true;
    const match = again?.candidates.find((other) => samePiece(other.piece, candidate.piece));
    const now = Math.exp(match?.logprob ?? -Infinity);
    return Math.abs(candidate.p - now) <= 0.05 + 0.25 * Math.max(candidate.p, now);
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
async function textBefore(model: TextModel, turn: AnalysedTurn, index: number): Promise<string> {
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

export class TextRuns {
  /** What the model writes from the position on, at temperature 0. */
  greedy = '';
  greedyTokens: WireToken[] = [];
  greedyEnded = false;

  private constructor(
    private readonly model: TextModel,
    private readonly given: string,
    /** The tokens between the given text and the position. */
    private readonly lead: readonly TokenDetail[],
    private readonly length: number,
  ) {}

  /** Throws unless the server gives the recorded probabilities at `start`. */
  static async reach(model: TextModel, turn: AnalysedTurn, start: number, length: number): Promise<TextRuns> {
    for (const from of givenLengths(turn, start)) {
      const lead = Array.from({ length: start - from }, (_, at) => turn.tokens.detail(from + at));
      const runs = new TextRuns(model, await textBefore(model, turn, from), lead, length);
      const run = await runs.run(GREEDY);
      if (run === undefined || !agrees(turn.tokens.detail(start), run.tokens[0])) continue;
      runs.greedy = run.text;
      runs.greedyTokens = run.tokens;
      runs.greedyEnded = run.ended;
      return runs;
    }
    throw new Failure(
      'not-possible',
      `Given the turn's text, the server has other probabilities for token ${start} than the turn has. ` +
        'It may cut the text into other tokens, or have another model or template.',
    );
  }

  /** Nothing where the model took another way before the position. */
  async run(settings: JsonObject, length = this.length): Promise<(TextRun & { ended: boolean }) | undefined> {
    const { lead } = this;
    const { text, tokens } = await this.model.complete(this.given, settings, lead.length + length);
    if (!lead.every(({ piece }, at) => samePiece(piece, tokens[at]?.released ?? null))) return undefined;
    return {
      text: text.slice(lead.map(({ piece }) => piece).join('').length),
      tokens: tokens.slice(lead.length),
      // The server drops the pieces of a split character, so a few tokens short may still be the limit.
      ended: tokens.length - lead.length < length - DROPPED_TOKENS,
    };
  }
}
