/** Whether a value's last characters make sense for its role. */
import type { Role } from './roles';
import { INVISIBLE, URL, type Start } from './starts';

export interface End {
  form: Exclude<Start, 'sound'>;
  length: number;
}

const MAX_SUFFIX = 6;
const OPENERS: Readonly<Record<string, string>> = { ')': '(', ']': '[', '}': '{', '>': '<', '”': '“' };

function count(text: string, character: string): number {
  return text.split(character).length - 1;
}

/** Its last character closes a quote or a bracket that nothing opened. */
function closesNothing(text: string): boolean {
  const last = text.slice(-1);
  const opener = OPENERS[last];
  if (opener !== undefined) return count(text, last) > count(text, opener);
  return /["'`]/.test(last) && text.indexOf(last) === text.length - 1;
}

function commandEnd(text: string): Start {
  // Here-documents and comments hold any text.
  if (/\n.|(?:^|\s)#/s.test(text)) return 'sound';
  const bare = text.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/g, 'x');
  if (/["'`}\]>]$/.test(bare) && !/["']/.test(bare.slice(0, -3)) && closesNothing(bare)) {
    // `"C:\dir\"` is whole on Windows.
    return /\\["']/.test(text) || bare.endsWith(']') ? 'doubtful' : 'broken';
  }
  if (/["'],$/.test(bare) || /\w[。，]$/.test(bare)) return 'odd';
  return /\w\w[.,:]$/.test(bare) ? 'doubtful' : 'sound';
}

function nameEnd(role: Role, text: string): Start {
  if (/\s$/.test(text) || /^[^\\]+\.\w+\\n$/.test(text)) return 'broken';
  if (closesNothing(text)) return /s'$|\d["']$/.test(text) && !/\.\w+.$/.test(text) ? 'doubtful' : 'broken';
  if (/[,;|，。、；]$/.test(text)) return role === 'url' && /[?#].*[,;|]$/.test(text) ? 'doubtful' : 'odd';
  if (/(?:[^./\\]\.[a-z][a-z\d]{0,4})[.:]$/.test(text)) return text.includes('@') ? 'doubtful' : 'odd';
  return /[\p{L}\p{N}]{2}[.:=]$/u.test(text) ? 'doubtful' : 'sound';
}

function judgeLast(role: Role, text: string): Start {
  const last = text.slice(-1);
  if (INVISIBLE.test(last)) {
    // Joiners and marks of direction belong to some scripts, and control keys to terminals.
    if (/\p{Cc}/u.test(last) || /[^\0-\x7f][\u200C-\u200F\u202C\u2069]$/.test(text)) return 'doubtful';
    return 'broken';
  }
  if (role === 'command') return commandEnd(text);
  if (role !== 'other' || URL.test(text.trimEnd())) return nameEnd(role, text);
  return !/\n./s.test(text) && (/[\n,]$/.test(text) || (/\D["}\]]$/.test(text) && closesNothing(text)))
    ? 'doubtful'
    : 'sound';
}

/** `null` where the end is sound. */
export function judgeEnd(role: Role, text: string): End | null {
  if (role === 'text' || role === 'pattern' || /[\p{L}\p{N}]$/u.test(text.slice(-2).replace('\\n', '\n')))
    return null;
  const form = judgeLast(role, text);
  if (form === 'sound') return null;
  let length = text.endsWith('\\n') ? 2 : 1;
  while (length < MAX_SUFFIX && /broken|odd/.test(judgeLast(role, text.slice(0, -length)))) length++;
  return /[\p{L}\p{N}]/u.test(text.slice(0, -length)) ? { form, length } : null;
}
