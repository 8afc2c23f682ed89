/** The ways in which a name is joined to its value. */
import { mayHoldName } from './names';
import { isOrdinary, isWords } from './stand-ins';
import { bareAt, linesBelow, MARGIN, MAX_VALUE, quotedAt, type Value } from './values';

export interface JoinedName {
  text: string;
  end: number;
  /** What stands before it in its line. */
  before: string;
  after: string;
}

export const REACH = 300;
const LINE_START = new RegExp(
  String.raw`^${MARGIN}\s*(?:[-*#;$>]\s*|\/\/\s*)?(?:(?:export|ENV|ARG|set|SET|setx|setenv|SetEnv|define|declare -x|readonly|local|option|[a-z]+_[a-z_]+) +(?:-\w+ )?)?(?:\*\*|["'\x60])?$`,
);
const CLOSE = String.raw`^(?:["'\x60]\]?|\]|\*\*|\[\d*\])?`;
const TYPE = String.raw`(?:\??: ?[\w&'.|[\]<> ]{1,40}?(?= =)|: ?str(?==)| (?:As )?[Ss]tring)?`;
const ASSIGNS = new RegExp(
  String.raw`${CLOSE}${TYPE}[ \t]*(=>|->(?= )|<-|[:?+]?=(?![=~])|\|\|=|:(?!:)(?:\*\*(?= ))?|：)[ \t]*`,
);
/** A fallback, a comparison or a setter: in code, so only a value in quotes counts. */
const IN_CODE = new RegExp(
  String.raw`${CLOSE}(?:\)? *(?:\|\||\?\?|\?:|or|[!=]==?|\.unwrap_or\(|\) ?\{) *|\()`,
);
const NEXT_ARGUMENT = /^["']?\s*,\s*(?:(?:default\w*|value|fallback) ?[=:] ?)?/;
const TAG_END =
  /^(?:["'][^<>\n]{0,60})?(?:<\/[\w:]+>\s*<[\w:]+)?>\s*(?:<value>|<!\[CDATA\[)?([^\n]*?)(?:\]\]>)?\s*<\//d;
const STORES = /(?:env|put|set|add|define|get|fetch|config|option|propert|string|fill|type)\w*\(\s*["':]#?$/i;
const LOOKUP = /^[\w.$:]+(?:[[(][^\n()[\]]*[\])])? (?:\|\||\?\?|\?:|or) /;
const WRAPPER = /^(?:\[|(?:new )?[\w.:]*(?:Secret\w*|String|[Ff]rom|encode|of)\(|ConvertTo-SecureString )/;
const EARLIER_FIELD = /"[Vv]alue": ?("(?:[^"\\]|\\.)*"), ?"(?:[Nn]ame|[Kk]ey)": ?"$/d;
const VALUE_FIELD =
  /^(?:["']|\r?\n|:\s*\n|,)((?:[^}]){0,240}?)(?<![\w-])(?:(?:Parameter|default)?[Vv]alue|default)["']?[ \t]*(?:[:=]>?|(?<=--value))[ \t]*/;
const NEXT_ENTRY = /(?<![\w-])(?:name|key)["']?\s*[:=]|\n\W*- |<\w|\n\s*\n/i;
const SPACED =
  /^["'`]?(?:(?: (?:for|of|on) [^\n:=]{1,40}?)?(?: (?:is|was|to|ist|as)(?: now| set to)?:?|:)|\s*[|│]| --(?:body|value|secret-string))?[ \t]+/;
export const SCHEME = /^(?:Bearer|Basic|Token|Bot|Api-?Key|Key) +/i;

/** A string inside a list, a wrapper or a shell's fallback: `SecretStr("…")`, `${NAME:-…}`. */
function wrappedAt(text: string, start: number): Value | null {
  const rest = text.slice(start, start + REACH);
  const [, opening = '', fallback] = /^(\$\{\w+:-?)([^}]+)\}/.exec(rest) ?? [];
  if (fallback) return { start: start + opening.length, text: fallback, setting: 'data' };
  const lookup = LOOKUP.exec(rest);
  if (lookup) return quotedAt(text, start + lookup[0].length);
  const wrapper = WRAPPER.exec(rest);
  const value = wrapper && quotedAt(text, start + wrapper[0].length);
  return value && !isWords(value.text) ? value : null;
}

/** After `=`, `:` and their like. */
function assigned(text: string, { text: name, end, before }: JoinedName, joint: string): Value[] {
  const start = end + joint.length;
  const rest = text.slice(start, start + REACH);
  const enclosed = quotedAt(text, start) ?? wrappedAt(text, start);
  if (enclosed) return [enclosed];
  const block = /^(?:[|>][+-]?|[([])?\r?(?=\n)/.exec(rest);
  if (block) return [...linesBelow(text, start + block[0].length, before.length)];
  // A shell's fallback, or a number in JSON.
  const [, dash = '', short] =
    (before.endsWith('${') ? /^(-?)([^}?]*)/.exec(rest) : /^()(\d+)(?=,\s*"|\s*\})/.exec(rest)) ?? [];
  if (short !== undefined) return [{ start: start + dash.length, text: short, setting: 'data' }];
  const scheme = SCHEME.exec(rest);
  if (scheme) return [bareAt(text, start + scheme[0].length, 'word', 'data')];

  const startsLine = LINE_START.test(before) && !/^[^\s;]*;\w[\w ]*=/.test(rest);
  const isField = joint === '=' && /\w=[^;]*;$/.test(before);
  const isData =
    joint === '=' && (isField || !/[a-z]/.test(name) || name.includes('.') || /[-?&]$/.test(before));
  const value = bareAt(
    text,
    start,
    isField ? 'field' : startsLine ? 'line' : 'word',
    isData ? 'data' : 'code',
  );
  // In the middle of a sentence, a colon is followed by more of the sentence.
  const isProse = !startsLine && joint.includes(':') && /^ \w/.test(rest.slice(value.text.length));
  return isProse && isOrdinary(value.text) ? [] : [value];
}

function isMixed(text: string): boolean {
  return /\p{L}\d|\d\p{L}|\w[!@#$%^*]\w/u.test(text) && !isWords(text);
}

/** A space joins anything in prose, so a bare value must follow a flag, fill its line or be more than words. */
function spaced(text: string, { text: name, end, before }: JoinedName, joint: string): Value | null {
  const start = end + joint.length;
  const isFlag = /(?:^|\s)--?$/.test(before);
  const isSaid = /\w/.test(joint);
  const startsLine = LINE_START.test(before);
  const quoted = quotedAt(text, start);
  if (quoted)
    return isFlag || startsLine || isSaid || name === 'PASSWORD' || isMixed(quoted.text) ? quoted : null;

  const word = bareAt(text, start, 'word', 'data');
  if (/^(?:[-:=|<>(]|\d{1,5}$)/.test(word.text)) return null;
  if (isFlag) return /^[A-Z_]+$/.test(word.text) ? null : word;
  const line = bareAt(text, start, 'line', 'data');
  if (/\b(?:ENV|SetEnv) +$/.test(before)) return line;
  const isDirective = /[_.]|^[A-Z]+$|\w(?:pass|pw|auth)$/.test(name) && joint.trim() === '';
  const fillsLine = startsLine && line.text.length <= word.text.length + 1;
  const counts = fillsLine
    ? isDirective || !isOrdinary(word.text)
    : word.text.length >= 6 && (isMixed(word.text) || (isSaid && /\d|^(?:[A-Z][a-z]+){3,}$/.test(word.text)));
  return counts ? { ...word, setting: 'code' } : null;
}

function inTag(text: string, { end, before }: JoinedName): Value | null {
  const tag = /<[^<>/]*$|>$/.test(before) ? TAG_END.exec(text.slice(end, end + MAX_VALUE)) : null;
  if (!tag?.[1] || /^<\w+[ >]/.test(tag[1])) return null;
  return { start: end + (tag.indices?.[1]?.[0] ?? 0), text: tag[1], setting: 'data' };
}

/** The name is itself a value or a heading, and a field beside it holds the secret. */
function inField(text: string, { text: name, end, before, after }: JoinedName): Value | null {
  const earlier = EARLIER_FIELD.exec(before)?.indices?.[1];
  if (earlier) return quotedAt(text, end - name.length - before.length + earlier[0]);
  const isLabel = /(?:name|key|variable|id)["']?\s*[:=]?>?\s*(?:["'](?:[\w/.-]*\/)?)?$/i.test(before);
  const field = isLabel || /^["']?:\s*[{\n]/.test(after) ? VALUE_FIELD.exec(after) : null;
  if (field === null || NEXT_ENTRY.test(field[1] ?? '')) return null;
  const start = end + field[0].length;
  const block = /^[|>][+-]?\r?(?=\n)/.exec(after.slice(field[0].length));
  if (block) return [...linesBelow(text, start + block[0].length, 0)][0] ?? null;
  return quotedAt(text, start) ?? bareAt(text, start, field[0].includes('\n') ? 'line' : 'word', 'data');
}

/** A list of names looks like a call's arguments, and a call that looks a name up like a setter. */
function inCode(text: string, { text: name, end, before }: JoinedName, joint: string): Value | null {
  const value = quotedAt(text, end + joint.length);
  if (value === null || value.text.startsWith('-')) return null;
  if (!isWords(value.text) && !/^[A-Za-z_]+$/.test(value.text) && !mayHoldName(value.text)) return value;
  if (joint === '(') return /(?:^|\.)(?:set|with)/.test(name) ? value : null;
  return !joint.includes(',') || before.endsWith('-') || STORES.test(before) ? value : null;
}

export function valuesOf(text: string, name: JoinedName): (Value | null)[] {
  const { before, after } = name;
  const marked = inTag(text, name) ?? inField(text, name);
  if (marked) return [marked];
  const assigns = ASSIGNS.exec(after)?.[0];
  // Not the user of `https://token:…@host`, nor the first branch of `a ? "token" : "word"`.
  if (assigns) return /:\/\/$|\? ["']?$/.test(before) ? [] : assigned(text, name, assigns);
  const joint = IN_CODE.exec(after) ?? (/["':][-#]{0,2}$/.test(before) ? NEXT_ARGUMENT.exec(after) : null);
  if (joint) return [inCode(text, name, joint[0])];
  const space = SPACED.exec(after)?.[0];
  return space ? [spaced(text, name, space)] : [];
}
