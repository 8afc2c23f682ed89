/** A character or two of another script, glued to one end of a value: `极git status`. */
import { quote } from '../../../base/quote';
import type { Mentions } from '../copies/mentions';
import { enumClue, formClue, type Clue } from './clues';
import type { Argument, Role } from './roles';
import { URL } from './starts';

export interface Foreign {
  stray: string;
  rest: string;
  clues: Clue[];
}

type Side = 'start' | 'end';

/** Units such as μm and kΩ are at home in Latin text. */
const LETTER = String.raw`(?![\p{Script=Latin}\p{Script=Common}μΩ])\p{L}\p{M}*`;
const AT: Readonly<Record<Side, RegExp>> = {
  start: new RegExp(`^(?:${LETTER}){1,4}(?=[!-~])`, 'u'),
  end: new RegExp(`(?<=[!-~\\n])(?:${LETTER}){1,4}$`, 'u'),
};
const ANY_LETTER = new RegExp(LETTER, 'u');
const SCRIPTS = [
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u,
  ...['Cyrillic', 'Greek', 'Arabic', 'Hebrew', 'Thai', 'Devanagari'].map(
    (name) => new RegExp(`\\p{sc=${name}}`, 'u'),
  ),
];
const REACH = 40;
const MAX_NAME = 2000;

/** The value's form rules the letters out, whatever the language of the conversation. */
function isMisplaced(role: Role, side: Side, rest: string): boolean {
  if (side === 'end') return role === 'path' && /\w\.[a-z]{1,4}$/.test(rest);
  if (URL.test(rest)) return true;
  if (role === 'command') return /^(?:[a-z][\w-]*(?:\s|$)|\.\/)/i.test(rest);
  return role === 'path' && /^(?:\/(?:home|Users|usr|etc)\/|[A-Z]:\\|[.~]\/)/.test(rest);
}

export function foreignEnd(
  { role, allowed }: Argument,
  text: string,
  side: Side,
  mentions: Mentions,
): Foreign | null {
  if (role === 'text' || role === 'pattern') return null;
  const stray = AT[side].exec(side === 'start' ? text.slice(0, REACH) : text.slice(-REACH))?.[0];
  if (stray === undefined) return null;
  const rest = side === 'start' ? text.slice(stray.length) : text.slice(0, -stray.length);
  if (role === 'enum')
    return allowed.includes(rest) && !allowed.includes(text)
      ? { stray, rest, clues: [enumClue(rest)] }
      : null;

  const neighbours = side === 'start' ? rest.slice(0, REACH) : rest.slice(-REACH);
  const word = side === 'start' ? /^\S*/.exec(neighbours) : /[^\s/\\]*[/\\]?$/.exec(neighbours);
  const glued = side === 'start' ? stray + (word?.[0] ?? '') : (word?.[0] ?? '') + stray;
  if (ANY_LETTER.test(word?.[0] ?? '') || mentions.sourcesOf(glued).length > 0) return null;

  const clues = [isMisplaced(role, side, rest) ? formClue(role, 'odd', side) : null];
  // Who writes in another script also names new things in it, and counts in it: `新notes.md`, `100元`.
  const script = SCRIPTS.find((letters) => letters.test(stray)) ?? ANY_LETTER;
  if (!script.test(rest) && mentions.peopleWriteNo(script)) {
    const isName = role !== 'other' || (/^[\w.-]+$/.test(rest) && /[a-z]/i.test(rest));
    // `图.png` and `docs/图` are whole names, which a user may have asked for in English.
    const isWholeName = side === 'start' ? /^\.\w{1,4}$/.test(rest) : /[/=]$/.test(rest) && stray.length > 1;
    if (isName && !isWholeName)
      clues.push({
        weight: role === 'other' ? 1 : 2,
        text: `${quote(stray)} is of a script that neither the user nor the rest of the value uses.`,
      });
  }
  if (rest.length <= MAX_NAME && /[a-z]|\d{5}/i.test(rest) && mentions.anywhere(rest))
    clues.push({ weight: role === 'identifier' ? 2 : 1, text: `The conversation names ${quote(rest)}.` });
  const found = clues.filter((clue) => clue !== null);
  return found.length > 0 ? { stray, rest, clues: found } : null;
}
