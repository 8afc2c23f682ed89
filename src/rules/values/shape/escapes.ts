/** Finds the escapes of JSON in a value that has already been decoded. */
import { readShell, type QuotedStretch } from './shell';

const ESCAPED: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };
const STRING_OR_ESCAPE = /(["'`])(?:\\.|(?!\1)[^\\]){0,200}\1|\\./g;
const RUNS_CODE = /\b(?:python[\d.]*|node|ruby|php|bun|deno|tsx)(?: +-[\w=-]+)* +(?:-[cepr]|--eval) +['"]$/;
const TAKES_CODE = /\b(?:jq|g?awk)(?: +-\S+)* +'$/;
const TAKES_MESSAGE = /\b(?:git|gh) .*(?: -a?m| --(?:message|body))[ =]['"]$/;
const TAKES_REGEX = /(?:\b(?:[ef]?grep|rg|sed)\b[^|;&']*| -i?regex +)'$/;
const TAKES_FORMAT = /(?:\bprintf|\btr\b[^|;&]*) +'$/;
const READS_ESCAPES = /\b(?:printf|echo -\w*e|tr|sed)\b[^|;&]*$/;
const EXPECTS_A_LINE = /<<-? ?['"]?\w+['"]?(?: *>+ *\S+)? ?$|(?:&&|\s\||\s\\\\|\bthen|\bdo) ?$/;
const PROGRAM =
  /^(?:git|ls|cd|cat|npm|npx|pnpm|yarn|node|python3?|pip3?|pytest|cargo|go|make|docker|kubectl|grep|rg|find|curl|echo|mkdir|rm|cp|mv|sudo|dir|pwd|(?:Get|Set|New|Remove)-\w+)(?:\s|$)/;
const CONTEXT = 200;

/** What the text may have been before: all of it was escaped again, or only its line breaks and tabs. */
export function unescapings(text: string): string[] {
  const forms = [/\\([nrt"'\\])/g, /\\([nrt])/g, /\\(n)/g].map((escapes) =>
    text.replace(escapes, (_, letter: string) => ESCAPED[letter] ?? letter),
  );
  return [...new Set(forms)].filter((form) => form !== text);
}

/** The offsets of each `\n` that stands outside the code's own strings. */
export function breaksInCode(code: string): number[] {
  return [...code.matchAll(STRING_OR_ESCAPE)].filter(([found]) => found === '\\n').map(({ index }) => index);
}

function escapesOf(text: string, letter: string): number[] {
  return [...text.matchAll(/\\./g)].filter(([found]) => found[1] === letter).map(({ index }) => index);
}

function unquotedBreak(text: string, before: string): number | undefined {
  // `C:\new` and `tr \n x` hold the same two characters.
  if (/(?:\b[A-Za-z]:|(?:^|\s)\.{1,2})\\(?!n\s)|\\[^nrt\W]/.test(text)) return undefined;
  const all = before + text;
  return escapesOf(text, 'n').find((at) => {
    const left = all.slice(Math.max(0, before.length + at - CONTEXT), before.length + at);
    if (EXPECTS_A_LINE.test(left)) return true;
    const right = text.slice(at + 2, at + CONTEXT);
    const startsLine = /^(?:\\n|#| {2})/.test(right) || PROGRAM.test(right.replace('\\n', ' '));
    return startsLine && /\S$/.test(left) && !READS_ESCAPES.test(left);
  });
}

/** The offset in a stretch of a `\n` that nothing will turn into a line break. */
function deadBreak({ quote, text }: QuotedStretch, before: string): number | undefined {
  if (quote === '') return unquotedBreak(text, before);
  const inRegex = (at: number): boolean => /\/[^/\s]*$/.test(text.slice(Math.max(0, at - 20), at));
  if (RUNS_CODE.test(before)) return breaksInCode(text).find((at) => !inRegex(at));
  return TAKES_MESSAGE.test(before) && /\\n(?:\\n|- )/.test(text) ? text.indexOf('\\n') : undefined;
}

/** The offset in a stretch of a `\"` that was meant to open a string. */
function deadQuote({ quote, text }: QuotedStretch, before: string): number | undefined {
  const [first] = escapesOf(text, '"');
  if (first === undefined) return undefined;
  if (quote === "'") {
    const isCode = RUNS_CODE.test(before) || TAKES_CODE.test(before) || /^[[{ ]+\\"\w+\\":/.test(text);
    return isCode ? first : undefined;
  }
  const left = (before + text.slice(0, first)).slice(-CONTEXT);
  // A compiler's `-DNAME=\"x\"` is meant to keep its quotes.
  return /(?:^|[\s=(]| -[a-z])$/.test(left) && !/-D\w+=$/.test(left) ? first : undefined;
}

/** The offset in a stretch of a `\\` before a character that one backslash was meant to escape. */
function deadBackslash({ quote, text }: QuotedStretch, before: string): number | undefined {
  if (quote === '') return /(?<= )\\\\(?:[(;!](?:\s|$)|\*)/.exec(text)?.index;
  if (TAKES_FORMAT.test(before)) return /(?<!\\)\\\\n$/.exec(text)?.index;
  // In `s|\\|/|` the bar is a delimiter.
  const isRegex = TAKES_REGEX.test(before) && !text.startsWith('s|');
  return isRegex ? /(?<!\\)\\\\(?:[.(]|\|.|[dsw][+*])/.exec(text)?.index : undefined;
}

/** Where a command first shows that it was escaped twice; `null` if it does not. */
export function doubledEscapeIn(command: string): number | null {
  if (!command.includes('\\') || command.trimEnd().includes('\n')) return null;
  if (/^#.*\\n./.test(command)) return command.indexOf('\\n');
  // Only where every quote and backslash is escaped can the whole have been escaped again.
  const allEscaped = !/["\\]/.test(command.replace(/\\["\\nrt]/g, ''));
  const hasPair = allEscaped && escapesOf(command, '"').length >= 2;
  for (const stretch of readShell(command).stretches) {
    if (!stretch.text.includes('\\')) continue;
    const before = command.slice(Math.max(0, stretch.start - CONTEXT), stretch.start);
    const at =
      (hasPair ? deadQuote(stretch, before) : undefined) ??
      deadBreak(stretch, before) ??
      (allEscaped ? deadBackslash(stretch, before) : undefined);
    if (at !== undefined) return stretch.start + at;
  }
  return null;
}
