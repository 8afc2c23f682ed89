/** What a value's form and the conversation say about its start. Tokens and recurrence are weighed on top. */
import { quote } from '../../../base/quote';
import { enumClue, formClue, type Clue } from './clues';
import { foreignEnd } from './foreign';
import { dotted, judgeStart } from './starts';
import { isListed, isQuoted, type Mention, type Mentions } from '../copies/mentions';
import type { Argument, Role } from './roles';

export interface StrayStart {
  prefix: string;
  rest: string;
  clues: Clue[];
  /** Such a start is so often right that only the conversation can speak against it. */
  ordinary: boolean;
}

const MAX_PREFIX = 4;
/** A start is judged by this much of the value, and only values this short are looked up. */
const MAX_NAME = 2000;
const MAX_DEPTH = 12;
const PLAIN = /^[\p{L}\p{N}]/u;
const FILE_WORD_BEFORE =
  /\b(?:files?|folders?|director(?:y|ies)|dir|path|contents?)(?: (?:in|of|under|inside|named|called|is))?:? (?:the )?$|\b(?:ls|cd|cat|list|open|read|inside|under) $/i;
const FILE_WORD_AFTER = /^(?:\/| (?:file|folder|directory|dir)\b| ?(?:目录|文件|フォルダ|폴더))/i;

/** People write `/src` for the folder at a project's root, and `./src` is then right. */
const IN_A_PROJECT =
  /^[/\\](?:src|docs?|build|dist|api|tests?|public|config|scripts|node_modules|components|assets|pages|target|vendor)(?:[/\\]|$)/;

function inEnum(text: string, allowed: readonly string[]): StrayStart | null {
  if (allowed.includes(text)) return null;
  for (let length = 1; length <= MAX_PREFIX && !PLAIN.test(text.slice(length - 1)); length++) {
    const prefix = text.slice(0, length);
    const unwrapped = text.endsWith(prefix) ? text.slice(length, -length) : '';
    const rest = [text.slice(length), unwrapped].find((inner) => inner && allowed.includes(inner));
    if (rest) return { prefix, rest, clues: [enumClue(rest)], ordinary: false };
  }
  return null;
}

/** An everyday word, such as "cache" for `.cache`, is only a name where the sentence treats it as one. */
function countsAsName(role: Role, prefix: string, rest: string): (mention: Mention) => boolean {
  const isFile = role === 'path' || role === 'command';
  if (!isFile || prefix !== '.') {
    // Class selectors, extensions and symbols are words of the conversation with a sign before them.
    const signed = !isFile && /^[.:]$/.test(prefix) && /^(?:[a-z][a-z_.-]*\d?|[A-Z]+)$/.test(rest);
    return (mention) => !signed || (role === 'identifier' && isQuoted(mention));
  }
  // A tool's `/out` is more often a route or a line of an ignore file than a path from the root.
  if (/^[/\\]/.test(rest))
    return ({ source }) => !IN_A_PROJECT.test(rest) && (source.kind === 'text' || /.[/\\]./.test(rest));
  const partOfLonger = ({ before }: Mention): boolean => /[/\\-]$/.test(before);
  if (dotted(prefix + rest) === 'usual')
    return (mention) => (/[/\\]./.test(rest) || isQuoted(mention)) && !partOfLonger(mention);
  if (!/^[a-z]+\/?$/.test(rest)) return ({ before }) => !before.endsWith('-');
  return (mention) =>
    !partOfLonger(mention) &&
    !/^[.-]\w/.test(mention.after) &&
    (isQuoted(mention) ||
      isListed(mention) ||
      FILE_WORD_BEFORE.test(mention.before) ||
      FILE_WORD_AFTER.test(mention.after));
}

/** The longest folder of an absolute path that the conversation names, where it never names it as a relative one. */
function knownRoot(role: Role, rest: string, mentions: Mentions): string | null {
  const parts = (role === 'command' ? (rest.split(/\s/, 1)[0] ?? '') : rest).split('/').slice(1, MAX_DEPTH);
  const [first = ''] = parts;
  if (!rest.startsWith('/') || first === '' || IN_A_PROJECT.test(rest)) return null;
  const relative = mentions
    .of(parts.slice(0, 2).join('/'))
    .some((said) => said.source.kind !== 'call' && !/[/\\]$/.test(said.before));
  if (relative || mentions.knows(`./${first}`) || mentions.anywhere(`/${first}/${first}`)) return null;
  for (let depth = parts.length; depth > 1; depth--) {
    const folder = `/${parts.slice(0, depth).join('/')}`;
    if (mentions.anywhere(folder)) return folder;
  }
  // `/bin/sh` says nothing against `./bin/cli.js`, so a folder at the root must be named alone or used in a call.
  const alone = ({ source, after }: Mention): boolean =>
    source.kind !== 'result' && !/^\/?[\w-]|^\.\w/.test(after);
  const usedBefore = ({ source }: Mention): boolean =>
    source.kind === 'call' && !/^(?:bin|lib|dev)$/.test(first);
  return role === 'path' && mentions.of(`/${first}`).some((said) => alone(said) || usedBefore(said))
    ? `/${first}`
    : null;
}

function byConversation(role: Role, prefix: string, rest: string, mentions: Mentions): Clue | null {
  if (role === 'text' || role === 'pattern' || rest.length < 2 || rest.length > MAX_NAME) return null;
  // `.cache/new.json` is sound where `.cache` is known.
  const folder = /^\.[\w-][^/\\]*(?=[/\\])/.exec(prefix + rest)?.[0];
  if (folder !== undefined && mentions.sourcesOf(folder).length > 0) return null;
  // `../a` for `./a` is what a model writes after it has changed directory, so only a person's word counts.
  const said = mentions
    .of(rest)
    .filter(({ source }) => !/^\.[/\\]/.test(rest) || prefix !== '.' || source.kind === 'text');
  if (said.some(countsAsName(role, prefix, rest)))
    return { weight: 2, text: `The conversation names ${quote(rest)}, and never with that start.` };
  const root =
    prefix === '.' && (role === 'path' || role === 'command') ? knownRoot(role, rest, mentions) : null;
  if (root !== null)
    return { weight: 2, text: `The conversation names ${quote(root)}, and never with a dot before it.` };
  if (prefix === '.' && dotted(prefix + rest) === 'usual') return null;
  const distinctive = rest.length >= 5 && /^[\w-].*(?:[_\d./-].|\d)/.test(rest) && role !== 'other';
  const meant = distinctive ? mentions.wordEndingIn(rest) : null;
  return meant === null
    ? null
    : { weight: 2, text: `The conversation names ${quote(meant)}, and never this.`, meant };
}

function isVouchedFor(text: string, prefix: string, broken: boolean, mentions: Mentions): boolean {
  if (text.length > MAX_NAME || /^\s/.test(prefix)) return false;
  return mentions.sourcesOf(text).some((mention) => {
    // In prose a quote, a colon or a prompt sign stands before any value, so finding one there says nothing.
    if (/^["'`“‘]/.test(prefix))
      return isQuoted(mention) || (!broken && !/["'`”’]/.test(text.slice(1) + mention.after));
    return !broken || /^[.\p{Cf}]/u.test(prefix) || isQuoted(mention);
  });
}

/** `null` where the start is sound. */
export function strayStart(argument: Argument, text: string, mentions: Mentions): StrayStart | null {
  const { role, allowed } = argument;
  if (PLAIN.test(text)) {
    const foreign = foreignEnd(argument, text, 'start', mentions);
    return foreign && { prefix: foreign.stray, rest: foreign.rest, clues: foreign.clues, ordinary: false };
  }
  if (role === 'enum') return inEnum(text, allowed);
  const head = text.slice(0, MAX_NAME);
  const form = judgeStart(role, head);
  if (form === 'sound' || !/[\p{L}\p{N}]|^[^./][./]+$/u.test(head)) return null;
  let length = (text.codePointAt(0) ?? 0) > 0xffff ? 2 : 1;
  const goesOn = (): boolean => head[length] === ' ' || judgeStart(role, head.slice(length)) === 'broken';
  while (form === 'broken' && length < MAX_PREFIX && goesOn()) length++;
  const prefix = text.slice(0, length);
  const closer = { '“': '”', '‘': '’', '<': '>' }[prefix] ?? (/^["'`]$/.test(prefix) ? prefix : '');
  const wrapped = closer !== '' && text.indexOf(closer, 1) === text.length - 1;
  const rest = text.slice(length, wrapped ? -1 : undefined);
  if (isVouchedFor(text, prefix, form === 'broken', mentions)) return null;
  const clues = [formClue(role, form, 'start'), byConversation(role, prefix, rest, mentions)];
  const ordinary = dotted(text) === 'usual' || (role === 'command' && /^\.{1,2}[/\\]/.test(text));
  return { prefix, rest, clues: clues.filter((clue) => clue !== null), ordinary };
}
