/** The tokens of a text-only turn that cannot be repeated. They spell its text in its number of tokens. */
import { asArray, asCount, asObject, isDefined, isObject } from '../../base/json';
import { plural } from '../../base/quote';
import { capabilitiesOf } from '../../trace/capabilities';
import { asPiece } from '../../trace/piece';
import type { NoteRecord, TokenRecord, TraceRecord } from '../../trace/records';
import { LIKELY_TOKENS } from '../../turn/evidence';
import type { AskedTurn } from '../asked-turn';
import { continueText } from '../continue';
import { GREEDY } from '../../turn/sampler';
import { byteText } from '../gap-fit';
import { foundRecord } from '../records';
import { bytesOf, forceTokens, type ScoredToken } from './forced-run';
import { KnownText } from './known-text';
import { likeliestSpelling } from './spelling';

/** Below this, a token of the layout is more likely our mistake than the model's choice. */
const UNEXPECTED = Math.log(0.5);

const UNSEEN_REASONING: NoteRecord = {
  type: 'note',
  code: 'reasoning-likely',
  message:
    'The server sent no reasoning. The one here is what the model writes at temperature 0: it has the ' +
    'missing number of tokens, but its words may differ from the turn’s.',
};

/** The end token has no text for a grammar, and the server leaves it out of its own text too. */
function withoutEndToken({ turn, dialect }: AskedTurn): string {
  const enders = [...(dialect?.endOfTurn ?? []), turn.server?.eosToken].filter(isDefined);
  const ender = enders.find((text) => text !== '' && turn.text.endsWith(text)) ?? '';
  return turn.text.slice(0, turn.text.length - ender.length);
}

/** How the model's text begins, where the message implies another start. */
interface Opening {
  add: string;
  skip: number;
  /** It is reasoning that the server did not send. */
  unseen?: true;
}

/** A message does not say who opened the reasoning, nor show an empty one. Older builds send none at all. */
async function* openings(asked: AskedTurn): AsyncGenerator<Opening> {
  const { text, textInferred, message, tokens, prompt } = asked.turn;
  const { open = '', close = '' } = asked.dialect?.reasoning ?? {};
  const isOpen = open !== '' && prompt?.trimEnd().endsWith(open) === true;
  if (!textInferred || open === '' || message?.reasoning) {
    yield { add: '', skip: textInferred && isOpen && text.startsWith(open) ? open.length : 0 };
    return;
  }
  const [favourite] = isOpen ? [] : await asked.model.optionsAfter([]);
  const opens = favourite !== undefined && (await asked.model.spell(favourite.id)) === open;
  if (!isOpen) yield { add: '', skip: 0 };
  if (!isOpen && !opens) return;
  yield { add: isOpen ? close : open + close, skip: 0 };
  const written = await continueText(asked, [], [], GREEDY, tokens.count);
  const end = written.indexOf(close);
  if (end !== -1) yield { add: written.slice(0, end + close.length), skip: 0, unseen: true };
}

function knownText(asked: AskedTurn, { add, skip, unseen }: Opening): { known: KnownText; plain: string } {
  const { turn } = asked;
  const known = new KnownText();
  const text = withoutEndToken(asked);
  if (!turn.textInferred) {
    known.addExact(text);
    return { known, plain: text };
  }
  known.allowSpace();
  known.addImplied(unseen ? 'reasoning' : 'marker', add);
  for (const { kind, start, end } of turn.spans) {
    if (end > skip) known.addImplied(kind, text.slice(Math.max(start, skip), end));
  }
  known.allowSpace();
  return { known, plain: add + text.slice(skip) };
}

/** Models nearly always write a text in the tokens that their tokenizer makes of it. */
async function tokenizersOwn(
  asked: AskedTurn,
  known: KnownText,
  text: string,
  ends: boolean,
): Promise<ScoredToken[] | null> {
  const { turn, model, evidence } = asked;
  if (!capabilitiesOf(turn.server).has('tokenize-pieces')) return null;
  const body = JSON.stringify({ model: evidence.requestBody?.model, content: text, with_pieces: true });
  const tokens = asArray(asObject(await model.post('/tokenize', body))?.tokens)
    .filter(isObject)
    .map(({ id, piece }) => ({ id: asCount(id) ?? 0, piece: asPiece(piece) ?? null }));
  const fits =
    tokens.length + (ends ? 1 : 0) === turn.tokens.count && known.after(0, bytesOf(tokens)) === known.length;
  return fits ? forceTokens(asked, tokens, ends) : null;
}

/** Whether the model, at some token, would sooner have gone on in another layout that fits too. */
function prefersOtherLayout(known: KnownText, tokens: readonly ScoredToken[]): boolean {
  const bytes = bytesOf(tokens);
  let [offset, written] = [0, 0];
  for (const { piece, options, logprob } of tokens) {
    const others = options.filter((option) => option.logprob > logprob).map((one) => byteText(one.piece));
    const isOtherLayout = (other: string): boolean =>
      !bytes.startsWith(other, written) && known.after(offset, other) !== null;
    if (logprob < UNEXPECTED && others.some(isOtherLayout)) return true;
    offset = known.after(offset, byteText(piece ?? '')) ?? offset;
    written += byteText(piece ?? '').length;
  }
  return false;
}

function recordsOf(tokens: readonly ScoredToken[]): TokenRecord[] {
  return tokens.map((token, index) => ({
    ...foundRecord(index, token),
    logprob: Number.isFinite(token.logprob) ? token.logprob : undefined,
  }));
}

async function spell(asked: AskedTurn, opening: Opening): Promise<TokenRecord[] | string> {
  const { tokens, message } = asked.turn;
  const ends = message?.finishReason !== 'length';
  const { known, plain } = knownText(asked, opening);
  // No token can meet a grammar there, and the server would not survive that.
  if (plain.includes('\0'))
    return 'The text holds a null character, which the model cannot be made to write.';
  const usual = await tokenizersOwn(asked, known, plain, ends);
  if (usual !== null && !prefersOtherLayout(known, usual)) return recordsOf(usual);

  const spelling = await likeliestSpelling(asked, known);
  if (spelling === null) return usual ? recordsOf(usual) : 'The model could not be made to write the text.';
  const written = spelling.tokens.slice(0, -1);
  // The model would have gone on with whitespace where the limit cut it.
  while (!ends && written.length > tokens.count && written.at(-2)?.end === known.length) written.pop();
  const found = ends ? spelling.tokens : written;
  if (found.length === tokens.count) {
    if (!spelling.stale) return recordsOf(found);
    const fresh = await forceTokens(asked, written, ends);
    // Recovery asks for missing probabilities one by one.
    return recordsOf(fresh ?? found.map((token) => ({ ...token, options: [], logprob: NaN })));
  }
  const laidOut = Buffer.from(bytesOf(written), 'latin1').toString();
  const last = (laidOut === plain ? null : await tokenizersOwn(asked, known, laidOut, ends)) ?? usual;
  if (last !== null) return recordsOf(last);
  return `The likeliest spelling of the text has ${plural(found.length, 'token')}, and the server counted ${tokens.count}.`;
}

/** Gives every position its record, with the notes that say what they are worth; or why it could not. */
export async function likelyTokens(asked: AskedTurn): Promise<TraceRecord[] | string> {
  let failure = '';
  for await (const opening of openings(asked)) {
    const found = await spell(asked, opening);
    if (typeof found !== 'string')
      return [LIKELY_TOKENS, ...(opening.unseen ? [UNSEEN_REASONING] : []), ...found];
    failure ||= found;
  }
  return failure;
}
