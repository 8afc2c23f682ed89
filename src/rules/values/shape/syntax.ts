/** Whether a value's first and last characters make sense for its role. */
import { DOTFILE } from './conventions';
import type { Role } from './roles';

/** `sound` has a meaning there, `doubtful` could go either way, `odd` is rarely right, and `broken` cannot work. */
type Soundness = 'sound' | 'doubtful' | 'odd' | 'broken';
export type ValueEnd = 'start' | 'end';

/** Characters at one end of a value that may not belong to it. */
export interface Edge {
  stray: string;
  rest: string;
  form: Soundness;
}

export const URL = /^[a-z][a-z\d+.-]{1,15}:\/\/\S+$/i;
const INVISIBLE = /^(?![\t\n\r])[\p{Cf}\p{Cc}\uFFFD]$/u;
/** Punctuation that starts no command, path or URL, in ASCII and in its wide and typographic forms. */
const STARTS_NOTHING = /^[:,=>;|)\]}“”‘’。，、：；＞＝．]/;
const OPENERS: Readonly<Record<string, string>> = {
  ')': '(',
  ']': '[',
  '}': '{',
  '>': '<',
  '”': '“',
  '’': '‘',
};
/** A letter of another script. Units such as μm and kΩ are at home in Latin text. */
export const FOREIGN = /(?![\p{sc=Latin}\p{sc=Common}μΩ])\p{L}\p{M}*/u;
const GLUED: Readonly<Record<ValueEnd, RegExp>> = {
  start: new RegExp(`^(?:${FOREIGN.source}){1,4}(?=[!-~]+(?:\\s|$))`, 'u'),
  end: new RegExp(`(?<=(?:^|[\\s/\\\\])[!-~]+|\\n)(?:${FOREIGN.source}){1,4}$`, 'u'),
};
const MAX_STRAY = 6;
/** A start is judged by this much. Anything longer is a script or a document, and may end in any punctuation. */
export const MAX_LENGTH = 2000;

function quotedStart(command: string): Soundness {
  const close = command.indexOf(command.charAt(0), 1);
  const [inside, after] = [command.slice(1, close), command.slice(close + 1)];
  if (close <= 1) return 'broken';
  // PowerShell pipes a string. In any shell, a program's path may be quoted.
  if (/^\s*[|>]|^\.\w+\(|^,\s*["']/.test(after) && !/[\s=]$| -\w*$/.test(inside)) return 'sound';
  return /^[\w.+-]+ |^\w+=|^[({[]| -|\s$/.test(inside) || /^[^\s/\\;]/.test(after) ? 'broken' : 'sound';
}

function commandStart(command: string): Soundness {
  if (/^["']/.test(command)) return quotedStart(command);
  if (command.startsWith('`')) return command.includes('`', 1) ? 'doubtful' : 'broken';
  // A prompt sign.
  if (/^[$%] \w|^> [a-z]+ [\w-]/.test(command)) return 'broken';
  if (/^[.:](?:\s|$)|^:(?:>|;|:\s|\(\))|^\.(?:\$profile\b|\s*["'][^"']+\.ps1)|^>>?\s|^>&/i.test(command))
    return 'sound';
  if (/^\.(?:\.?|[\w-][\w.-]*)[/\\]|^\.[\w-]+\.\w+(?:\s|$)/.test(command))
    return DOTFILE.test(command) ? 'sound' : 'doubtful';
  // A redirection may come first, but then a file's name follows it, not a program's.
  if (/^>>?[\w~$./-]*[./]\w\S*(?:$|\s+[^\s|-])/.test(command))
    return /^>(?:\S+\.(?:sh|py)\b|\S*\/s?bin\/)/.test(command) ? 'broken' : 'doubtful';
  return command.startsWith('.') || STARTS_NOTHING.test(command) ? 'broken' : 'sound';
}

function pathStart(path: string): Soundness {
  if (/^:(?:memory:|[!^(]|\/?$)|^\.{1,3}[/\\]?$|^\.\.data\b/.test(path) || DOTFILE.test(path)) return 'sound';
  const beforeRoot = /^\.(?:[A-Za-z]:[\\/]|~[/\\]|\$\{?[A-Z]|%\w+%|\.\.[/\\]|\.[\p{L}\p{N}])/u.test(path);
  if (beforeRoot || STARTS_NOTHING.test(path) || /^[\s"'`]/.test(path)) return 'broken';
  return path.startsWith('.') ? 'doubtful' : 'sound';
}

function otherStart(role: Role, text: string): Soundness {
  if (role === 'identifier' && /^[,;，、=>][\p{L}\p{N}]|^\s+\S+$/u.test(text)) return 'broken';
  if (/^[,;，、][\p{L}\p{N}]/u.test(text)) return 'odd';
  // Numbers, comparisons, formulas, quotations and `:emoji:`.
  const meaningful = role === 'identifier' ? /^:.*:/ : /^[.=>]+\s?[\d$-]|^=[A-Z]+[\d(]|^(["':]).*\1/s;
  return /^[.:,=>;"'。：]\S/.test(text) && !meaningful.test(text) && !DOTFILE.test(text)
    ? 'doubtful'
    : 'sound';
}

function startForm(role: Role, text: string): Soundness {
  const first = String.fromCodePoint(text.codePointAt(0) ?? 0);
  const free = role === 'text' || role === 'pattern';
  if (INVISIBLE.test(first)) {
    // A file may open with a byte order mark, and right-to-left text with a mark of direction.
    const meaningful = /[\uFEFF\u061C\u200E\u200F\u202A-\u202E\u2066-\u2069\p{Cc}\uFFFD]/u.test(first);
    if (free) return meaningful || !/^.[\p{L}\p{N}]/u.test(text) ? 'doubtful' : 'odd';
    return role === 'other' && meaningful && !/^.\w/.test(text) ? 'doubtful' : 'broken';
  }
  if ((free ? /[.:,=]/ : /[.:,=>;"']/).test(first) && URL.test(text.slice(1))) return free ? 'odd' : 'broken';
  if (free) return /^[.:,=>]\p{L}/u.test(text) ? 'doubtful' : 'sound';
  if (role === 'command') return commandStart(text);
  if (role === 'path') return pathStart(text);
  if (role !== 'url') return otherStart(role, text);
  if (/^\.{1,2}\/|^:\d/.test(text)) return 'doubtful';
  return STARTS_NOTHING.test(text) || /^[\s."'`]|^<\w+:\/\//.test(text) ? 'broken' : 'sound';
}

/** Its last character closes a quote or a bracket that nothing opened. */
function closesNothing(text: string): boolean {
  const [last, opener] = [text.slice(-1), OPENERS[text.slice(-1)]];
  if (opener !== undefined) return text.split(last).length > text.split(opener).length;
  return /["'`]/.test(last) && text.indexOf(last) === text.length - 1;
}

function commandEnd(command: string): Soundness {
  // Here-documents and comments hold any text.
  if (/\n.|(?:^|\s)#/s.test(command)) return 'sound';
  const bare = command.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/g, 'x');
  // `"C:\dir\"` is whole on Windows.
  if (/["'`}\]>]$/.test(bare) && !/["']/.test(bare.slice(0, -3)) && closesNothing(bare))
    return /\\["']/.test(command) || bare.endsWith(']') ? 'doubtful' : 'broken';
  return /["'],$|\w[。，]$/.test(bare) ? 'odd' : /\w\w[.,:]$/.test(bare) ? 'doubtful' : 'sound';
}

function endForm(role: Role, text: string): Soundness {
  if (role === 'text' || role === 'pattern') return 'sound';
  // Joiners and marks of direction belong to some scripts, and control keys to terminals.
  if (INVISIBLE.test(text.slice(-1)))
    return /\p{Cc}$|[^\0-\x7f][\u200C-\u200F\u202C\u2069]$/u.test(text) ? 'doubtful' : 'broken';
  if (role === 'command') return commandEnd(text);
  if (role === 'other' && !URL.test(text.trimEnd())) {
    const dangles = /[\n,]$/.test(text) || (/\D["}\]]$/.test(text) && closesNothing(text));
    return dangles && !/\n./s.test(text) ? 'doubtful' : 'sound';
  }
  if (/\s$|^[^\\]+\.\w+\\n$/.test(text)) return 'broken';
  if (closesNothing(text))
    return /s['’]$|\d["']$/.test(text) && !/\.\w+.$/.test(text) ? 'doubtful' : 'broken';
  if (/[,;|，。、；]$/.test(text)) return role === 'url' && /[?#].*[,;|]$/.test(text) ? 'doubtful' : 'odd';
  if (/[^./\\]\.[a-z][a-z\d]{0,4}[.:]$/.test(text) && !text.includes('@')) return 'odd';
  return /[\p{L}\p{N}]{2}[.:=]$/u.test(text) ? 'doubtful' : 'sound';
}

function cut(text: string, side: ValueEnd, length: number): Omit<Edge, 'form'> {
  if (side === 'end') return { stray: text.slice(-length), rest: text.slice(0, -length) };
  const [stray, last] = [text.slice(0, length), text.slice(-1)];
  const wraps =
    (OPENERS[last] ?? /["'`]/.exec(last)?.[0]) === stray && text.indexOf(last, 1) === text.length - 1;
  return { stray, rest: text.slice(length, wraps ? -1 : undefined) };
}

/** A few letters of another script that are glued to a word of ASCII: `极git status`. */
function foreignEdge(role: Role, text: string, side: ValueEnd): Edge | null {
  const glued = GLUED[side].exec(side === 'start' ? text.slice(0, 40) : text.slice(-40))?.[0];
  if (glued === undefined || role === 'text' || role === 'pattern') return null;
  const edge = cut(text, side, glued.length);
  const opening = role === 'command' ? /^(?:[a-z][\w-]*(?:\s|$)|\.\/)/i : /^(?:[A-Z]:\\|[.~]\/)/;
  const misplaced =
    side === 'start'
      ? opening.test(edge.rest) || URL.test(edge.rest)
      : role === 'path' && /\w\.[a-z]{1,4}$/.test(edge.rest);
  return { ...edge, form: misplaced ? 'odd' : 'doubtful' };
}

/** `null` where that end is sound. */
export function edgeOf(role: Role, text: string, side: ValueEnd): Edge | null {
  const foreign = foreignEdge(role, text, side);
  if (foreign !== null || (side === 'end' && text.length > MAX_LENGTH)) return foreign;
  const formOf = (part: string): Soundness =>
    side === 'start' ? startForm(role, part.slice(0, MAX_LENGTH)) : endForm(role, part);
  const form = formOf(text);
  if (form === 'sound') return null;
  let length = (side === 'start' ? (text.codePointAt(0) ?? 0) > 0xffff : text.endsWith('\\n')) ? 2 : 1;
  const goesOn = (): boolean =>
    side === 'start'
      ? form === 'broken' && (text[length] === ' ' || formOf(text.slice(length)) === 'broken')
      : /broken|odd/.test(formOf(text.slice(0, -length)));
  while (length < MAX_STRAY && goesOn()) length++;
  const edge = { ...cut(text, side, length), form };
  return /[\p{L}\p{N}]/u.test(edge.rest) || (side === 'start' && /^[^./][./]+$/.test(text)) ? edge : null;
}
