/** Finds the likeliest tokens for a known text: the model writes it, and then its doubtful choices are tried again. */
import type { Option } from '../../backends/backend';
import type { AskedTurn } from '../asked-turn';
import { byteText } from '../gap-fit';
import { forceGrammar, type ScoredToken } from './forced-run';
import type { KnownText } from './known-text';

/** Two ways on from a token are compared over about this many bytes. */
const COMPARED_BYTES = 96;
/** Room in a run for the whitespace of the layout. */
const SPARE_TOKENS = 64;
const MAX_RETRIES = 24;

export interface Placed extends ScoredToken {
  /** In the known text. */
  end: number;
}

export interface Spelling {
  /** With the end token. */
  tokens: Placed[];
  /** Tokens were replaced, so the probabilities after them are those of another past. */
  stale: boolean;
}

function score(tokens: readonly Placed[]): number {
  return tokens.reduce((sum, { logprob }) => sum + logprob, 0);
}

/** The tokens from the end of `path` up to `to`, and at the text's end the end token too. */
async function spellOn(
  asked: AskedTurn,
  text: KnownText,
  path: Placed[],
  to: number,
): Promise<Placed[] | null> {
  let end = path.at(-1)?.end ?? 0;
  const ids = path.map(({ id }) => id);
  const tokens = await forceGrammar(asked, ids, text.grammar(end, to), to - end + SPARE_TOKENS);
  const last = tokens.pop();
  const placed: Placed[] = [];
  for (const token of tokens) {
    const next = token.piece === null ? null : text.after(end, byteText(token.piece));
    if (next === null) return null;
    end = next;
    placed.push({ ...token, end });
  }
  if (last === undefined || end !== to) return null;
  return to === text.length ? [...placed, { ...last, end }] : placed;
}

/** The other candidates at a position that fit, and are likelier than the tokens that they would replace. */
function rivalsAt(text: KnownText, path: readonly Placed[], index: number): Placed[] {
  const own = path[index];
  const from = path[index - 1]?.end ?? 0;
  if (own === undefined) return [];
  return own.options.flatMap(({ id, piece, logprob }: Option) => {
    const end = id === own.id || piece.length === 0 ? null : text.after(from, byteText(piece));
    if (end === null || !text.startsCharacter(end)) return [];
    // A choice shows as wrong in the token after it, which the model then does not expect.
    let last = index + 1;
    while ((path[last]?.end ?? end) < end) last++;
    const isLikelier = logprob > score(path.slice(index, last + 1));
    return isLikelier ? [{ id, piece, logprob, end, control: false, options: own.options }] : [];
  });
}

/** The path with `rival` at `index`, if that makes it likelier. */
async function withRival(
  asked: AskedTurn,
  text: KnownText,
  path: Placed[],
  index: number,
  rival: Placed,
): Promise<Placed[] | null> {
  const joint = path.findIndex(
    ({ end }) => end >= rival.end + COMPARED_BYTES && end < text.length && text.isJoint(end),
  );
  const rest = joint === -1 ? path.length : joint + 1;
  const head = [...path.slice(0, index), rival];
  const run = await spellOn(asked, text, head, path[joint]?.end ?? text.length);
  if (run === null || rival.logprob + score(run) <= score(path.slice(index, rest))) return null;
  return [...head, ...run, ...path.slice(rest)];
}

export async function likeliestSpelling(asked: AskedTurn, text: KnownText): Promise<Spelling | null> {
  const first = await spellOn(asked, text, [], text.length);
  if (first === null) return null;
  let path = first;
  let retries = 0;
  for (let index = 0; index < path.length; index++) {
    for (const rival of rivalsAt(text, path, index)) {
      if (retries++ >= MAX_RETRIES) break;
      asked.context.onProgress?.('Finding the tokens of the text', index / path.length);
      const better = await withRival(asked, text, path, index, rival);
      if (better === null) continue;
      path = better;
      break;
    }
  }
  return { tokens: path, stale: path !== first };
}
