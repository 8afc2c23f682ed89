/**
 * Finds attempts to call a tool in a syntax that no dialect reads. Every family writes the tool's name, then
 * nothing but markup, then an argument's name bound to a value. Prose has ordinary words in between.
 */
import { asArray, asObject, parseJson } from '../../base/json';
import type { TextRange, ToolSchemas } from '../types';
import { isShown } from './examples';
import { isMarkup, wordsOf, type Word } from './words';

/** Its range is that of the name. */
export interface AttemptedCall extends TextRange {
  name: string;
  /** What shows that it is a call: a marker before the name, the name with arguments, or the arguments alone. */
  sign: 'marker' | 'name' | 'arguments';
}

/** How far markup may reach on each side of a name. */
const REACH = 240;
const ARGUMENTS_REACH = 2000;
/** Bounds the work on a text that is full of examples. */
const MAX_CANDIDATES = 500;

const CALL_TAG =
  /<(?!\/)[^<>\s]{0,30}(?<![a-z])(?:tool|call|function|invoke|action|python)(?:call)?s?(?![a-z])/i;
const RESULT_TAG = /<[^<>\s]*(?:result|response|output|error)/i;
const CALL_LABEL =
  /\[TOOL_?(?:CALL|REQUEST)S?\]|\[(?:calling tool|tool[ _]call):|```tool|\bto=|\bfunctools\[/i;
const NAME_FIELD =
  /(?:["'](?:\w+_)?(?:name|tool|function|action)["']|^(?:action|tool|function)(?:[ _]\w+)?):\s*["']?$|\btool="$/im;
const ARGUMENTS_FIELD = /["'](?:arguments|parameters|args|input)["']\s*:\s*["{]/;
/** After an argument's name: a sign, the end of its tag, a further attribute or the next tag. */
const BINDS = /^\\?["']?\s*(?:[:>]|=(?!=))|^["']\s+\w+=|^</;
/** A tool's definition or signature gives types where a call gives values. */
const DEFINES =
  /^["'],\s*["']description["']\s*:|^[^]{0,200}?["']properties["']\s*:|^\(\w+\??: ?(?:str|string|int|number|bool|boolean)\b/;
/** After a name that no request vouches for, arguments must plainly begin. */
const OPENS_ARGUMENTS =
  /^\(\s*(?:\w+\s*=|[){])|^\s*<[^<>/]*arg_|^(?::\d+)?["']?[>:]?\s*(?:<[^<>]+>\s*)?\{\s*["'\w}]|^["']?[^<>\n]{0,30}>\s*<(?:[^<>/]*(?:param|arg)|\/[^<>]*invoke)/;
const TAKES_NOTHING = /^(?:\(\s*["')]|["']?\s*(?:\/?>|<|\{|\]|$))/;
/** A mangled header leaves a tag or some punctuation. */
const OBJECT_ON_ITS_LINE = /\{(?<=(?:^\s{0,9}|\n)(?:<[^<>\n]{1,40}>\s{0,9}|[,:] ?){0,3}\{)/;
const ONLY_TAGS = /^\s*(?:<[^<>\n]{1,40}>\s*){0,3}$/;

function parametersOf(tools: ToolSchemas, name: string): string[] {
  return Object.keys(asObject(tools.get(name)?.schema?.properties) ?? {});
}

/** The markup between a name and the first of `keys` that is given a value, if nothing else comes between. */
function markupBeforeKey(after: string, inTag: boolean, keys: readonly string[]): string | undefined {
  for (const word of wordsOf(after, inTag)) {
    if (keys.includes(word.text) && BINDS.test(after.slice(word.end))) return after.slice(0, word.start);
    const isCallId = /\d/.test(word.text);
    if (!isMarkup(word) && !isCallId) return undefined;
  }
  return undefined;
}

function hasCallMarker(lead: string): boolean {
  return CALL_TAG.test(lead) || CALL_LABEL.test(lead);
}

/** `lead` is the markup that stands before the word. */
function signOf(
  text: string,
  word: Word,
  lead: string,
  keys: string[] | null,
): AttemptedCall['sign'] | undefined {
  const after = text.slice(word.end, word.end + REACH);
  if (DEFINES.test(after) || RESULT_TAG.test(lead) || /(?:<\/|\bfunction )$/.test(lead)) return undefined;
  const marked = hasCallMarker(lead);
  const sign = marked ? 'marker' : 'name';
  const named = NAME_FIELD.test(lead);
  if (named && after.search(ARGUMENTS_FIELD) < 8 && ARGUMENTS_FIELD.test(after)) return sign;
  if (keys === null) return marked && OPENS_ARGUMENTS.test(after) ? sign : undefined;

  const between = markupBeforeKey(after, word.inTag, keys);
  // A tag that is named like the tool is HTML, unless an argument comes first in it.
  if (!marked && lead.endsWith('<') && /<\w/.test(between ?? '')) return undefined;
  if (between !== undefined && (marked || named || word.inTag || /^\(|[{<]/.test(between))) return sign;
  if (marked) return OPENS_ARGUMENTS.test(after) || TAKES_NOTHING.test(after) ? sign : undefined;
  const argumentsFirst =
    named &&
    /^["']\s*\}/.test(after) &&
    ARGUMENTS_FIELD.test(text.slice(Math.max(0, word.start - ARGUMENTS_REACH), word.start));
  return argumentsFirst || isWholeText(text, word, lead) ? sign : undefined;
}

/** `name("value")` and `<name>value</name>` name no argument, so they count only with nothing around them. */
function isWholeText(text: string, word: Word, lead: string): boolean {
  if (word.start !== lead.length) return false;
  const rest = text.slice(word.end).trimEnd();
  return /^\((?:["'][^]*)?\)[\]\s`]*$/.test(rest) || (word.inTag && rest.endsWith(`</${word.text}>`));
}

/** A parser that drops a call's header leaves a JSON object that fits one tool. */
function argumentsAlone(text: string, tools: ToolSchemas): AttemptedCall | undefined {
  const start = text.search(OBJECT_ON_ITS_LINE);
  const end = text.lastIndexOf('}') + 1;
  if (start === -1 || !ONLY_TAGS.test(text.slice(end))) return undefined;
  const keys = Object.keys(asObject(parseJson(text.slice(start, end))) ?? {});
  if (keys.length === 0) return undefined;
  const [name, other] = [...tools.keys()].filter(
    (tool) =>
      keys.every((key) => parametersOf(tools, tool).includes(key)) &&
      asArray(tools.get(tool)?.schema?.required).every((key) => keys.includes(String(key))),
  );
  return name === undefined || other !== undefined
    ? undefined
    : { name, sign: 'arguments', start, end: start + 1 };
}

/** Models put a namespace before a name, as in `functions.read`, or give it a capital. */
function offeredName(word: string, tools: ToolSchemas | null): string | undefined {
  return [word, word.slice(word.indexOf('.') + 1), word.toLowerCase()].find((name) => tools?.has(name));
}

/**
 * In the text's order, without what it only shows as an example. `tools` is `null` where the request is not known.
 * `question` is what the user last said, which may have asked for an example.
 */
export function* findAttempts(
  text: string,
  tools: ToolSchemas | null,
  question = '',
): Generator<AttemptedCall> {
  let proseEnd = 0;
  let candidates = 0;
  for (const word of wordsOf(text)) {
    const offered = offeredName(word.text, tools);
    const lead = text.slice(Math.max(proseEnd, word.start - REACH), word.start);
    if (!isMarkup(word)) proseEnd = word.end;
    // With no tool to vouch for it, a word in a tag is a name only as an attribute's value.
    const mayBeName = word.inTag ? /(?:function|name|tool)=["']?$/.test(lead) : proseEnd === word.end;
    if (offered === undefined && !(mayBeName && /[<["'`=]/.test(lead))) continue;
    const sign = signOf(text, word, lead, tools && offered ? parametersOf(tools, offered) : null);
    // JSON that names some other tool may be data, unless the text starts with it.
    const mayBeData =
      tools !== null && offered === undefined && sign !== 'marker' && word.start > lead.length;
    if (sign === undefined || mayBeData) continue;
    if (++candidates > MAX_CANDIDATES) return;
    const candidate = {
      lead: { start: word.start - lead.length, end: word.start },
      marked: sign === 'marker',
      offered: offered !== undefined,
    };
    if (!isShown(text, candidate, question))
      yield { name: offered ?? word.text, sign, start: word.start, end: word.end };
  }
  const alone = tools && !/\bjson\b/i.test(question) ? argumentsAlone(text, tools) : undefined;
  if (alone === undefined) return;
  const lead = { start: alone.start, end: alone.start };
  if (!isShown(text, { lead, marked: false, offered: true }, question)) yield alone;
}
