/** Whether a value's first characters make sense for its role. */
import type { Role } from './roles';

/** `sound` is punctuation with a meaning there, `doubtful` could go either way, `odd` is rarely right, and `broken` cannot work. */
export type Start = 'sound' | 'doubtful' | 'odd' | 'broken';

export const INVISIBLE = /^(?![\t\n\r])[\p{Cf}\p{Cc}\uFFFD]$/u;
export const URL = /^[a-z][a-z\d+.-]{1,15}:\/\/\S+$/i;
/** Punctuation that starts no command, path or URL, in ASCII and in its wide and typographic forms. */
const STRAY = /^[:,=>;|)\]}“”‘’。，、：；＞＝．]/;
const ROOTED =
  /^\.[/\\](?:(?:home|Users)[/\\][\w.-]+[/\\]|usr\/(?:local|s?bin|lib|share)\/|bin\/(?:ba|z)?sh\b|sbin\/)/;
export const PROGRAM =
  /^(?:git|ls|cd|cat|npm|npx|pnpm|yarn|node|python3?|pip3?|pytest|cargo|go|make|docker|kubectl|grep|rg|find|curl|echo|mkdir|rm|cp|mv|sudo|dir|pwd|(?:Get|Set|New|Remove)-\w+)(?:\s|$)/;
/** The commands of SQLite's shell, Node's and Vim, which a terminal tool may be talking to. */
const OF_ANOTHER_SHELL =
  /^(?:\.(?:tables|schema|quit|exit|help|mode|headers|dump|databases)\b|:(?:w?q!?|x)\s*$|:%s)/;

/** `always`: nobody has it without the dot. `usual`: people leave the dot out in speech. `never`: it has no dot. */
type Dotted = 'always' | 'usual' | 'unknown' | 'never';

const ALWAYS =
  /^\.(?:git(?:hub|lab|ea|attributes|modules|keep|config)?|gitlab-ci\.yml|[a-z-]{2,}(?<!s)rc(?:\.\w+)*|[\w-]+ignore|editorconfig|(?:bash|zsh|python|psql)_\w+|[a-z]+-versions?|(?:pytest|mypy|ruff)_cache|vscode|idea|circleci|husky|devcontainer|htaccess|travis\.yml|pre-commit-\w+\.yaml|clang-\w+|DS_Store|well-known)(?:[/\\]|$)/;
const USUAL =
  /^\.(?:env(?:\.(?:local|example|sample|dev\w*|prod\w*|test|staging))*|venv|ssh|aws|local|npm|yarn|cargo|docker|kube|next|nuxt|tox|terraform|gradle|mvn|profile|claude|cursor|coverage|gnupg|vim|turbo|storybook)(?:[/\\]|$)/;
const NEVER =
  /^\.(?:(?:src|node_modules|tests|components|packages)(?:[/\\]|$)|(?:home|Users|usr|etc|mnt|lib|app)[/\\]\w|(?:README(?:\.\w+)?|package\.json|tsconfig\.json|Cargo\.toml|pyproject\.toml|requirements\.txt|go\.mod|Makefile|Dockerfile|CMakeLists\.txt|(?:main|index|app)\.(?:py|[jt]sx?|go|rs|c|cpp|html))$)/;

/** What a name says about the dot before it. It is one piece of evidence among several. */
export function dotted(path: string): Dotted {
  if (NEVER.test(path)) return 'never';
  if (ALWAYS.test(path)) return 'always';
  return USUAL.test(path) ? 'usual' : 'unknown';
}

function quoteStart(value: string): Start {
  const close = value.indexOf(value.charAt(0), 1);
  if (close <= 1) return 'broken';
  const [inside, after] = [value.slice(1, close), value.slice(close + 1)];
  // PowerShell pipes a string. In any shell, a program's path may be quoted.
  if (/^\s*[|>]|^\.\w+\(|^,\s*["']/.test(after) && !/[\s=]$| -\w*$/.test(inside)) return 'sound';
  if (/^[\w.+-]+ |^\w+=|^[({[]| -|\s$/.test(inside)) return 'broken';
  return /^(?:$|[\s/\\;])/.test(after) ? 'sound' : 'broken';
}

function commandStart(value: string): Start {
  if (/^["']/.test(value)) return quoteStart(value);
  if (value.startsWith('`')) return value.includes('`', 1) ? 'doubtful' : 'broken';
  if (/^[.:>$%] /.test(value) && PROGRAM.test(value.slice(2))) return 'broken';
  if (ROOTED.test(value)) return 'odd';
  if (/^\.{1,2}[/\\]/.test(value)) return 'doubtful';
  if (/^\.[\w-][\w.-]*[/\\]/.test(value)) return pathStart(value);
  if (/^[.:](?:\s|$)|^:(?:>|;|:\s|\(\))|^\.(?:\$profile\b|\s*["'][^"']+\.ps1)/i.test(value)) return 'sound';
  if (OF_ANOTHER_SHELL.test(value) || /^\.[\w-]+\.(?:sh|py|ps1)\b/.test(value)) return 'doubtful';
  // A redirection may come first, but then a space or a file's name follows it, not a program's.
  if (/^>>?\s|^>&/.test(value)) return 'sound';
  if (/^>>?[\w~$./-]*[./]\w\S*(?:$|\s+[^\s|-])/.test(value))
    return /^>(?:\S+\.(?:sh|py)\b|\S*\/s?bin\/)/.test(value) ? 'broken' : 'doubtful';
  return value.startsWith('.') || STRAY.test(value) ? 'broken' : 'sound';
}

function pathStart(value: string): Start {
  if (/^:(?:memory:|[!^(]|\/?$)|^\.{1,3}[/\\]?$|^\.\.data\b/.test(value)) return 'sound';
  if (STRAY.test(value) || /^[\s"'`]/.test(value)) return 'broken';
  if (!value.startsWith('.')) return 'sound';
  if (/^\.(?:[A-Za-z]:[\\/]|~[/\\]|\$\{?[A-Z]|%\w+%|\.\.[/\\]|\.[\p{L}\p{N}])/u.test(value)) return 'broken';
  if (ROOTED.test(value) || dotted(value) === 'never') return 'odd';
  return dotted(value) === 'always' ? 'sound' : 'doubtful';
}

function urlStart(value: string): Start {
  if (/^\.{1,2}\/|^:\d/.test(value)) return 'doubtful';
  return STRAY.test(value) || /^[\s."'`]|^<\w+:\/\//.test(value) ? 'broken' : 'sound';
}

function otherStart(role: Role, value: string): Start {
  if (/^[,;，、][\p{L}\p{N}]/u.test(value)) return role === 'identifier' ? 'broken' : 'odd';
  if (role === 'identifier' && /^[=>]\p{L}|^\s+\S+$/u.test(value)) return 'broken';
  const number = /^[.=>]+\s?[\d$-]/.test(value) && role !== 'identifier';
  const paired = /^(["':]).*\1/s.test(value) && (role !== 'identifier' || value.startsWith(':'));
  const formula = /^=[A-Z]+[\d(]/.test(value);
  return /^[.:,=>;"'。：]\S/.test(value) && !number && !paired && !formula && dotted(value) !== 'always'
    ? 'doubtful'
    : 'sound';
}

export function judgeStart(role: Role, value: string): Start {
  const first = String.fromCodePoint(value.codePointAt(0) ?? 0);
  const free = role === 'text' || role === 'pattern';
  if (INVISIBLE.test(first)) {
    // A file may open with a byte order mark, and right-to-left text with a mark of direction.
    const meaningful = /[\uFEFF\u061C\u200E\u200F\u202A-\u202E\u2066-\u2069\p{Cc}\uFFFD]/u.test(first);
    if (free) return meaningful || !/^.[\p{L}\p{N}]/u.test(value) ? 'doubtful' : 'odd';
    return role === 'other' && meaningful && !/^.\w/.test(value) ? 'doubtful' : 'broken';
  }
  if (/^[.:,=]/.test(first) && URL.test(value.slice(1))) return free ? 'odd' : 'broken';
  if (free) return /^[.:,=>]\p{L}/u.test(value) ? 'doubtful' : 'sound';
  if (role === 'command') return commandStart(value);
  if (/^[>;"']/.test(first) && URL.test(value.slice(1))) return 'broken';
  if (role === 'path') return pathStart(value);
  return role === 'url' ? urlStart(value) : otherStart(role, value);
}
