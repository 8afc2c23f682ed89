/** Whether a value's first characters make sense for its role. */
import type { Role } from './roles';

/** `sound` is punctuation with a meaning there, `doubtful` could go either way, and `broken` cannot work. */
export type Start = 'sound' | 'doubtful' | 'broken';

export const INVISIBLE = /^[\p{Cf}\p{Cc}\uFFFD]$/u;
const URL = /^[a-z][a-z\d+.-]{1,15}:\/\/\S+$/i;

/** Names whose dot is a convention. One piece of evidence among several: other dotfiles are merely doubtful. */
const CONVENTIONAL_DOTFILE =
  /^\.(?:[\w.-]{2,}rc|[\w.-]*(?:ignore|config|_history|_profile|[-_]versions?|_cache)|git\w*|env\w*|venv|ssh|aws|cache|local|npm|yarn|cargo|docker|kube|vscode|idea|next|nuxt|tox|ci|circleci|husky|devcontainer|terraform|gradle|mvn|profile|htaccess|travis|claude|cursor|coverage|clang-\w+|DS_Store|well-known)(?:[./\\-]|$)/;

function quoteStart(value: string): Start {
  const mark = value.charAt(0);
  const close = value.indexOf(mark, 1);
  if (close === -1 || value.split(mark).length % 2 === 0) return 'broken';
  // A quoted program with arguments is fine; quotes around the whole line make it one word.
  return close === value.length - 1 && /^.[\w-]+ /.test(value) ? 'broken' : 'sound';
}

function commandStart(value: string): Start {
  if (/^["']/.test(value)) return quoteStart(value);
  if (/^\.{1,2}[/\\](?:usr|s?bin|etc)\/(?:s?bin\/|(?:ba|z)?sh\b|init\.d)/.test(value)) return 'doubtful';
  if (/^\.{1,2}[/\\]|^\.[\w.-]+[/\\]|^[.:](?:\s|$)|^:[>;(]/.test(value)) return 'sound';
  // A redirection may come first, but then a space or a file's name follows it, not a program's.
  if (
    /^>>?\s|^>>?[\w~$./-]*[./]\w\S*(?:$|\s+[^\s-])|^>&/.test(value) &&
    !/^>(?:\.\/\S+\.sh|\/(?:usr|s?bin)\/)/.test(value)
  )
    return 'sound';
  if (/^\.[\w-]+\.(?:sh|py|ps1)\b/.test(value)) return 'doubtful';
  return /^[.:,=>;|)\]}“”‘’]/.test(value) ? 'broken' : 'sound';
}

function pathStart(value: string): Start {
  if (/^:(?:memory:|[!^(]|\/?$)/.test(value)) return 'sound';
  if (/^[\s:,=>;|"'`)\]}“”‘’]/.test(value)) return 'broken';
  if (!value.startsWith('.') || /^\.+[/\\]?$/.test(value) || CONVENTIONAL_DOTFILE.test(value)) return 'sound';
  return /^\.(?:[A-Za-z]:[\\/]|~\/)/.test(value) ? 'broken' : 'doubtful';
}

export function judgeStart(role: Role, value: string): Start {
  const first = String.fromCodePoint(value.codePointAt(0) ?? 0);
  const free = role === 'text' || role === 'pattern';
  if (INVISIBLE.test(first) && !/[\t\n\r]/.test(first)) return free ? 'doubtful' : 'broken';
  if (free) return /^[.:,=>]\p{L}/u.test(value) ? 'doubtful' : 'sound';
  if (role === 'command') return commandStart(value);
  if (/^[.:,=>;"']/.test(first) && URL.test(value.slice(1).replace(/["']$/, ''))) return 'broken';
  if (role === 'path') return pathStart(value);
  if (role === 'url')
    return /^(?:[\s:,=>;|"'`)\]]|\.(?![./]))/.test(value) ? 'broken' : first === '.' ? 'doubtful' : 'sound';
  if (role === 'identifier' && /^[,=>;][\p{L}\p{N}]/u.test(value)) return 'broken';
  const number = /^[.=>]+\s?[\d$-]/.test(value);
  const paired = /^(["':]).*\1/s.test(value);
  return /^[.:,=>;"']\S/.test(value) && !number && !paired && !CONVENTIONAL_DOTFILE.test(value)
    ? 'doubtful'
    : 'sound';
}
