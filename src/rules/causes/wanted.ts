/** What the model's favourite token would have put in a value, without the layout and the escapes around it. */
import type { ArgumentValue } from '../../dialects/types';
import { rawOffset, textOffset } from '../../dialects/values';
import { END_TOKEN_TEXTS } from '../../grammar/end-tokens';
import type { RuleContext } from '../rule';
import type { Choice } from './choice';

export interface Wanted {
  /** Where in the value's text it would have stood. */
  offset: number;
  text: string;
  /** What it would have added before it ended the value; `null` where it would have gone on. */
  last: string | null;
  /** An escape in it that JSON does not have, such as `\d`. */
  badEscape: string | null;
}

const ESCAPES: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const ESCAPE = /\\(?:u([\da-f]{4})|u[\da-f]{0,3}$|$|([^]))/gi;
/** The backslash says nothing before these, in JSON or by a model's habit. */
const AS_THEY_ARE = `"\\/'_`;

export function endsTurn({ turn, reading }: RuleContext, { favourite: { piece } }: Choice): boolean {
  return (
    typeof piece === 'string' &&
    (END_TOKEN_TEXTS.has(piece) ||
      piece === turn.server?.eosToken ||
      (reading.dialect?.endOfTurn.includes(piece) ?? false))
  );
}

/** A token that begins before the value may space or quote it in another way. */
function withoutLayout(piece: string, layout: string): string {
  let rest = piece;
  for (const character of layout.replace(/\s/g, '')) {
    if (!rest.trimStart().startsWith(character)) return rest.replace(/^[\s["']+/, '');
    rest = rest.trimStart().slice(1);
  }
  return layout.endsWith('"') ? rest : rest.trimStart();
}

function inJsonString(written: string, offset: number, before: string): Wanted {
  let badEscape: string | null = null;
  const decode = (text: string): string =>
    text.replace(ESCAPE, (escape, code?: string, letter?: string) => {
      if (letter === undefined) return code === undefined ? '' : String.fromCharCode(parseInt(code, 16));
      return ESCAPES[letter] ?? (AS_THEY_ARE.includes(letter) ? letter : (badEscape ??= escape) && escape);
    });
  const [, inside = '', after] = /^((?:\\[^]|[^"\\])*)(?:"([^]*))?/.exec(written) ?? [];
  // A model also forgets to escape a quote, most of all one that closes a string inside the value.
  const closes =
    after !== undefined &&
    (/^[\s,}\]]*(?:"|$)/.test(after) || (/^\W/.test(after) && before.split('"').length % 2 === 1));
  return { offset, text: decode(written), last: closes ? decode(inside) : null, badEscape };
}

/** `null` where the favourite's text is not known. */
export function wantedIn(context: RuleContext, value: ArgumentValue, choice: Choice): Wanted | null {
  const { text } = context.turn;
  const { piece } = choice.favourite;
  const { start } = choice.token;
  const offset = textOffset(value, start);
  if (piece === null || endsTurn(context, choice)) return { offset, text: '\0', last: '', badEscape: null };
  if (typeof piece !== 'string') return null;
  // The token before may have ended inside an escape.
  const written =
    start < value.start
      ? withoutLayout(piece, text.slice(start, value.start))
      : text.slice(rawOffset(value, offset), start) + piece;
  if (value.type === 'string' && text[value.start - 1] === '"')
    return inJsonString(written, offset, value.text.slice(0, offset));
  const bare = value.type === 'literal' && offset === 0 ? written.replace(/^[\s["']+/, '') : written;
  const closer = (value.type === 'literal' ? /[\s,}\])"]/ : /\s*<[/|｜]|\s+$|'[,)\]]*$/).exec(bare);
  return { offset, text: bare, last: closer && bare.slice(0, closer.index), badEscape: null };
}

/** Whether the favourite would have written `text`, by itself or with the tokens after it. */
export function leadsTo({ offset, text: wanted, last }: Wanted, text: string): boolean {
  // A tokenizer joins punctuation to the quote before it, so a model that wants the bare quote wants none.
  if (wanted === '' && offset === 0) return /^[\p{L}\p{N}]/u.test(text);
  return text.startsWith(wanted, offset) || text.slice(offset) === last;
}
