/**
 * Finds stray characters at either end of a value, and counts the reasons to take them for stray:
 *
 * - The value cannot work in its role, or the schema allows only the rest of it (`.git checkout -f`). This counts twice.
 * - Such a value hardly ever starts or ends so (`极git status`).
 * - The conversation names the value, and never with that end (`.src/main.py` after the user's `src/main.py`).
 * - The model's favourite token had no such end, and was forced out.
 * - For a start only: other calls have the same stray start, or an earlier call has the very same value.
 *
 * The first two need no request. A hidden folder such as `.lib/common.sh` is sound unless another reason speaks against it.
 */
import { quote } from '../../base/quote';
import { blame, type Blame } from '../causes/blame';
import type { DraftFinding, RuleContext } from '../rule';
import { align, NAME } from './align';
import { isListed, isMarked, isQuoted, mentionsIn, type Mention, type Mentions } from './attested/mentions';
import { indexOf } from './attested/message-index';
import type { TextArgument } from './shape/arguments';
import { IN_A_PROJECT } from './shape/conventions';
import type { Role } from './shape/roles';
import { edgeOf, FOREIGN, MAX_LENGTH, type Edge, type ValueEnd } from './shape/syntax';

/** One reason is a warning. Two are an error, and so is a value that cannot work. */
export interface Stray extends Edge {
  argument: TextArgument;
  blamed: Blame;
  reasons: number;
  evidence: string[];
}

interface Named {
  sentence: string;
  meant?: string;
}

const NOUNS: Partial<Record<Role, string>> = {
  command: 'A shell command',
  path: 'A path',
  url: 'A URL',
  identifier: 'An identifier',
};
const SCRIPTS = [
  'Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul',
  'Cyrillic',
  'Greek',
  'Arabic',
  'Hebrew',
  'Thai',
].map((name) => new RegExp(`[\\p{sc=${name}}]`, 'u'));
const MAX_DEPTH = 12;

function inSchema({ allowed, value: { text } }: TextArgument, side: ValueEnd): Edge | null {
  const rest = allowed.includes(text)
    ? undefined
    : allowed.find((one) => one !== '' && text.includes(one) && align(text, one, 'enum') === `stray-${side}`);
  if (rest === undefined) return null;
  return {
    stray: side === 'start' ? text.slice(0, text.indexOf(rest)) : text.slice(rest.length),
    rest,
    form: 'broken',
  };
}

/** The longest part of a path that is named without the dot, unless it is named with it too. */
function undottedPath(path: string, mentions: Mentions): Named | null {
  const rooted = /^[/\\]/.test(path);
  const ends = [...path.matchAll(/(?<=[^/\\.])[/\\]|$/g)].slice(0, MAX_DEPTH).map(({ index }) => index);
  const first = path.slice(0, ends[0]);
  const relative = (): boolean =>
    IN_A_PROJECT.test(path) ||
    mentions.of(first + first).length > 0 ||
    mentions.sourcesOf(path.slice(1, ends[1])).some(({ before }) => !/[/\\]$/.test(before));
  if (mentions.attests(`.${first}`) || (rooted && mentions.sourcesOf(path).length === 0 && relative()))
    return null;
  const counts = (part: string, mention: Mention): boolean => {
    const { source, before, after } = mention;
    // `../a` for `./a` is what a model writes after it has changed directory, so only a person's word counts.
    if (path.startsWith('.')) return source.kind === 'text' && part === path;
    if (rooted && IN_A_PROJECT.test(path)) return false;
    if (/[^/\\][/\\._\d]./.test(part) || /[^ -~]/.test(part)) return !before.endsWith('-');
    // A tool's `/out` is more often a route than a folder, and `/bin/sh` says nothing against `./bin/cli.js`.
    if (rooted)
      return source.kind === 'call'
        ? !/^.(?:bin|lib|dev)$/.test(part)
        : source.kind === 'text' && !/^\/?[\w-]|^\.\w/.test(after);
    // An everyday word, such as "cache" for `.cache`, is only a name where it is set apart as one.
    const byUser = source.kind === 'text' && source.role === 'user' && !/[/\\-]$/.test(before);
    return isListed(mention) || (byUser && (isQuoted(mention) || /^\/(?!\w)/.test(after)));
  };
  const named = ends
    .reverse()
    .map((end) => path.slice(0, end))
    .find((part) => mentions.of(part).some((said) => counts(part, said)));
  return named === undefined
    ? null
    : { sentence: `The conversation names ${quote(named)}, and never with a dot before it.` };
}

/** A name whose first piece the stray replaced, such as `llmcache_v2` for `.cache_v2`. */
function longerName(role: Role, { stray, rest }: Edge, mentions: Mentions): Named | null {
  const name = rest.match(NAME)?.[0] ?? '';
  if (role === 'other' || !rest.startsWith(name) || name.length < 5 || !/[_\d.-].|\d/.test(name)) return null;
  const whole = indexOf(mentions.conversation)
    .namesAround(name)
    .filter(
      (near) => near !== name && near.endsWith(name) && align(stray + name, near, role) === 'stray-start',
    )
    .sort()
    .find((near) => mentions.attests(near));
  return whole === undefined
    ? null
    : {
        sentence: `The conversation names ${quote(whole)}, and never this.`,
        meant: whole + rest.slice(name.length),
      };
}

/** Who writes in another script also names new things in it, and counts in it: `新notes.md`, `100元`. */
function unusedScript(
  role: Role,
  { stray, rest }: Edge,
  side: ValueEnd,
  { conversation }: Mentions,
): Named | null {
  const script = SCRIPTS.find((letters) => letters.test(stray)) ?? FOREIGN;
  const asked = conversation.filter((said) => said.kind === 'text' && said.role === 'user');
  // `图.png` and `docs/图表` are whole names, which a user may have asked for in English.
  const isWhole = side === 'start' ? /^\.\w{1,4}$/.test(rest) : /[/=]$/.test(rest) && stray.length > 1;
  if (
    role === 'other' ||
    isWhole ||
    asked.length === 0 ||
    [{ text: rest }, ...asked].some(({ text }) => script.test(text))
  )
    return null;
  return { sentence: `${quote(stray)} is of a script that neither the user nor the rest of the value uses.` };
}

function inConversation(role: Role, edge: Edge, side: ValueEnd, mentions: Mentions): Named | null {
  const { stray, rest } = edge;
  const foreign = FOREIGN.test(stray);
  const unused = foreign ? unusedScript(role, edge, side, mentions) : null;
  if (unused !== null || role === 'text' || role === 'pattern' || rest.length < 2 || rest.length > MAX_LENGTH)
    return unused;
  if (side === 'start' && stray === '.' && (role === 'path' || role === 'command')) {
    const path = role === 'path' ? rest : rest.replace(/\s[^]*/, '');
    if (edge.form === 'doubtful') return undottedPath(path, mentions) ?? longerName(role, edge, mentions);
  }
  // Class selectors, extensions and symbols are words of the conversation with a sign before them.
  const signed =
    side === 'start' && /^[.:]$/.test(stray) && /^(?:[a-z][a-z_. -]*\d?|[A-Z]+|\w+-[\w-]+)$/.test(rest);
  const counts = (mention: Mention): boolean => {
    if (foreign)
      return role === 'identifier' || (role === 'other' && /^(?=.*\d)(?=.*[a-z])[\w.-]{6,}$/i.test(rest));
    if (side === 'start')
      return !signed || role === 'command' || (role === 'identifier' && isQuoted(mention));
    return isMarked(mention) || (role !== 'command' && !mention.after.startsWith(stray));
  };
  if (mentions.of(rest).some(counts))
    return { sentence: `The conversation names ${quote(rest)}, and never with that ${side}.` };
  return side === 'start' && !foreign ? longerName(role, edge, mentions) : null;
}

/** The user or a tool gave the value as it stands. In prose any sign may stand beside a value, which then says nothing. */
function isGiven(text: string, { stray, form }: Edge, side: ValueEnd, mentions: Mentions): boolean {
  if (text.length > MAX_LENGTH || (side === 'start' ? /^\s/ : /[\r\n]$/).test(stray)) return false;
  if (FOREIGN.test(stray)) {
    const word = (side === 'start' ? /^\S*/ : /[^\s/\\]*[/\\]?[^\s/\\]$/).exec(text)?.[0] ?? text;
    return mentions.sourcesOf(word).length > 0;
  }
  const plain = side === 'start' && (form !== 'broken' || /\p{Cf}/u.test(stray));
  return mentions
    .sourcesOf(text)
    .some((said) => isMarked(said) || (plain && !said.after.startsWith(stray.replace('.', '\0'))));
}

/** Every end that is not plainly sound, with the reasons to take it for stray, which may be none. */
export function strayAt(context: RuleContext, argument: TextArgument, side: ValueEnd): Stray | null {
  const { role, value } = argument;
  const edge = role === 'enum' ? inSchema(argument, side) : edgeOf(role, value.text, side);
  const mentions = mentionsIn(context);
  if (edge === null || (role !== 'enum' && isGiven(value.text, edge, side, mentions))) return null;
  const { stray, form } = edge;
  const worked =
    form === 'doubtful' &&
    value.text.length <= MAX_LENGTH &&
    mentions.attests(value.text) &&
    mentions.inEarlierCall(value.text);
  const named = role === 'enum' || worked ? null : inConversation(role, edge, side, mentions);
  const rest = named?.meant ?? edge.rest;
  const start = side === 'start' ? 0 : value.text.length - stray.length;
  const blamed = blame(context, value, { start, end: start + stray.length }, rest);

  const noun = NOUNS[role] ?? 'Such a value';
  const evidence = [
    role === 'enum' && `The schema allows ${quote(rest)}, and not this.`,
    role !== 'enum' &&
      form === 'broken' &&
      `${noun} cannot ${side} like this, and is well formed without it.`,
    form === 'odd' && `${noun} hardly ever ${side}s like this.`,
    named?.sentence,
    side === 'start' &&
      blamed.fused !== null &&
      `It is fused to the delimiter, in the one token ${quote(blamed.fused)}.`,
    blamed.wanted !== null && `The token that the model wanted has no ${quote(stray)}.`,
  ].filter((sentence) => typeof sentence === 'string');
  const byForm = form === 'broken' ? 2 : form === 'odd' ? 1 : 0;
  const reasons = byForm + Number(named !== null) + Number(blamed.wanted === 'forced-out');
  return { ...edge, rest, argument, blamed, reasons, evidence };
}

export function strayFinding(
  { argument, blamed, stray, rest, reasons, evidence }: Stray,
  side: ValueEnd,
): DraftFinding {
  return {
    ...blamed.place,
    severity: reasons > 1 ? 'error' : 'warning',
    kind: `stray-${side}`,
    statement: `${quote(argument.label)} ${side}s with a stray ${quote(stray)}`,
    evidence: [...blamed.evidence, ...evidence],
    call: argument.callIndex,
    argument: argument.label,
    emitted: argument.value.text,
    meant: rest,
  };
}
