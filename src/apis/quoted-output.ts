/**
 * An error's message often holds the only copy of what the model wrote. Whoever wrote the message, the copy follows a
 * label such as `output:` or `raw=`, and starts as markup or JSON does.
 */
import { parseJson } from '../base/json';
import { readString, unescape } from './quoted-string';

export interface QuotedOutput {
  text: string;
  /** Set where the text is a call's arguments. Empty if the message does not name the tool. */
  tool?: string;
  /** The label says that this is the model's own text, and not what a parser made of it. */
  verbatim: boolean;
  /** It is valid JSON of a call that the message does not name. `text` is then empty. */
  isSoundJson?: true;
  /** The message without the quotation. */
  words: string;
}

/** After these, prose is the model's too. */
const RAW_LABEL = String.raw`\b(?:at pos \d+|(?:unparsed [\w-]+|model|raw|LLM)[ _]output|failed_generation|raw)`;
const LABEL = String.raw`(?:\b|_)(?:raw\w*|output|text|value|content|arg(?:ument)?s|input|response|call|json|string|got|received)`;
const OUTPUT_START = String.raw`(?:\[\s*)?\{\s*(?:\\*["'n]|\})|<[|｜/]?[a-z]|\[TOOL_|call:[\w.:-]+\{`;
/** The start of a call, which needs no label. A marker that is only named has a space after it. */
const CALL_START = String.raw`<[|｜]?[\w:｜▁]{0,20}(?:tool[_▁]?call|function=|channel\||start\|)[^\s<>]{0,60}>(?:\s|\\n)*(?:[{<]|[\w.:-]+(?:\s|\\n)*[{<]|\w+ to=)|\[TOOL_CALLS\]\S|\{\s*"name": ?"[^"]{1,100}", ?"(?:arguments|parameters)"`;
const CALL = new RegExp(`${CALL_START}|^call:`, 'i');
const QUOTATION = new RegExp(
  String.raw`(${RAW_LABEL})["']?[:=]\s*(?=\S)|(?:${LABEL}["']?\s?[:=]|start of)\s*(?=["'\x60]?\s*(?:${OUTPUT_START}))|(?=["'\x60]?(?:${CALL_START}))`,
  'gi',
);
/** What follows a label and is no output: a web page, a server's error body, or Python's name for an object. */
const NO_OUTPUT =
  /^["'`]?\s*(?:<(?:html|head|class |nil>|[\w.]+ (?:object|\[\d))|\{\s*\\*["'](?:error|detail|object)\\*["']|(?:None|null|undefined)\b|["']{1,2}\s*(?:,|$))/i;
/** Where the message goes on after a quotation that has no quotes. */
const TRAILER =
  /\.?\s{1,20}(?:Error(?: message)?|Reason|Traceback)\b[:( ]|[,.] (?:err|error)[=:]|\n {1,20}at |\n\n(?=[A-Z])/g;
const TOOL_NAME =
  /\b(?:for (?:the )?(?:tool|function)(?: call)?:? ["'`]?|(?:tool|function)(?:[_ ]?name)?(?:=|: ?)["'`]?|(?:tool|function) ["'`])(?!arguments\b|call\b)([\w.-]*\w)/i;
/** A parser is handed a call without the markers that set it off and stopped it, so its quotation lacks them. */
const STRIPPED: readonly { form: RegExp; opener: string; closer: string }[] = [
  { form: /^call:[\w.:-]+\{/, opener: '<|tool_call>', closer: '<tool_call|>' },
  { form: /<\|message\|>\s*\{(?![^]*<\|)/, opener: '', closer: '<|call|>' },
];
const SEARCHED = 4000;

interface Quotation {
  /** Where its label starts, and where it does. */
  label: number;
  start: number;
  verbatim: boolean;
}

export function findQuotation(message: string): Quotation | undefined {
  for (const match of message.slice(0, SEARCHED).matchAll(QUOTATION)) {
    const start = match.index + match[0].length;
    // A template's error prints the template, which spells out calls.
    if (/\{%|\{\{-/.test(message.slice(0, start + 2))) break;
    // An error about a schema prints the schema, where a property can have any label for its name.
    if (/["']\s?:/.test(match[0]) && /["']properties\\*["']\s?:\s*\{/.test(message.slice(0, match.index)))
      continue;
    if (!NO_OUTPUT.test(message.slice(start, start + 100)))
      return { label: match.index, start, verbatim: match[1] !== undefined };
  }
  return undefined;
}

/** It was copied out of a string: an escape comes where only its markup or its first key can be. */
function keepsEscapes(text: string): boolean {
  return /^[^"\n]*?(?:[>{]\\n|[{[]\s*\\")/.test(text.slice(0, 200));
}

/** Single quotes go around Python's escaped strings, and around text that is not escaped at all. */
function betweenQuotes(rest: string): { text: string; after: string } {
  const mark = rest.charAt(0);
  if (mark === '"' && !/^"\[?\{\s*"/.test(rest)) {
    const { text, end } = readString(rest, 0);
    return { text, after: rest.slice(end) };
  }
  const closer = new RegExp(String.raw`(?<!\\)${mark}(?=,? \w+=|, '\w+': |[.)}\]]*\s*$|\.?\n)`);
  const found = rest.slice(1).search(closer);
  const end = found === -1 ? rest.length : found + 1;
  const [text, after] = [rest.slice(1, end), rest.slice(end + 1)];
  // Undoing an escape that the error complains of would mend the model's fault.
  const isEscaped = keepsEscapes(text) || (!/escape/i.test(after) && parseJson(unescape(text)) !== undefined);
  return { text: isEscaped ? unescape(text) : text, after };
}

/** The message goes on only outside the quotation's own strings and tags. */
function upToTrailer(rest: string): { text: string; after: string } {
  const isMarkup = !/^[{[]\s*[^A-Z]/.test(rest);
  const from = isMarkup ? Math.max(rest.lastIndexOf('>'), 0) : 0;
  const trailers = [...rest.slice(from).matchAll(TRAILER)].slice(0, 50).map(({ index }) => from + index);
  const endsValue = (at: number): boolean => /[>}\]"]/.test(rest.charAt(at - 1));
  const stated = rest.search(/\.\s{1,20}Error message: /);
  const end = stated >= 0 ? stated : (trailers.find(endsValue) ?? rest.length);
  const whole = rest.slice(0, end).trimEnd();
  const text = isMarkup || stated >= 0 ? whole : whole.replace(/(?<!\.)\.\]?$/, '');
  return { text: keepsEscapes(text) ? readString(`"${text}`, 0).text : text, after: rest.slice(end) };
}

function withMarkers(text: string): string {
  const { opener = '', closer = '' } = STRIPPED.find(({ form }) => form.test(text)) ?? {};
  return opener + text + (text.endsWith('}') ? closer : '');
}

export function quotedOutput(message: string): QuotedOutput | undefined {
  const found = findQuotation(message);
  if (found === undefined) return undefined;
  const [before, rest] = [message.slice(0, found.start), message.slice(found.start)];
  const { text, after } = /^["'`]/.test(rest) ? betweenQuotes(rest) : upToTrailer(rest);
  if (text.trim() === '') return undefined;
  const quoted = { text, verbatim: found.verbatim, words: `${before}…${after}` };
  const tool = TOOL_NAME.exec(before)?.[1];
  const isCall = /^[\s[]*\{\s*"name"\s*:\s*"[^"]*"\s*,\s*"(?:arguments|parameters)"/.test(text);
  // The rest of a reply from some position on is no call's arguments, even where it starts as JSON.
  const isTail = /(?:\d|output): *$/i.test(before);
  const startsAsJson = /^[\s[]*\{/.test(text);
  const isFragment = tool !== undefined && !found.verbatim;
  const isArguments =
    startsAsJson || CALL.test(text) ? startsAsJson && !isCall : isFragment || found.verbatim;
  if (!isArguments || isTail) return { ...quoted, text: withMarkers(text) };
  // Shown as a call, sound arguments with no name would be faulted for the name that only the message lacks.
  if (tool === undefined && parseJson(text) !== undefined) return { ...quoted, text: '', isSoundJson: true };
  return { ...quoted, tool: tool ?? '' };
}
