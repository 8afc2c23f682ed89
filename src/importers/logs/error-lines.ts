/**
 * Reads an error from any program's message. A line is one if it is worded as a report of a failure, and speaks of
 * models or their calls. Prose lacks the first, and other programs' errors the second.
 */
import { errorKind, hasOwnWording, speaksOfModels } from '../../apis/error-kinds';
import { findQuotation } from '../../apis/quoted-output';
import { readString } from '../../apis/quoted-string';
import type { JsonObject } from '../../base/json';
import type { FrameRecord, NoteRecord } from '../../trace/records';

export interface ErrorLine {
  message: string;
  /** The process died, and every turn with it. */
  fatal?: boolean;
  /** It may go on over the next lines. */
  open?: boolean;
}

const ABORT =
  /(?:^|\s)what\(\): +(.+)|(?:terminating|terminate called) .{0,80}?exception of type [\w:]+: (.+)|(\S{0,300}\.(?:cpp|c|cu|h):\d+: (?:GGML_ASSERT|fatal error).*)/;
const FAILURE = String.raw`failed|failure|error|unable to|could ?n[o']t|cannot|invalid|unexpected|unknown|unsupported|unparsed|malformed|missing|no such|truncating|input truncated|while executing`;
/** Sentences that programs report with no label. */
const SENTENCE = String.raw`(?:the )?request .{0,20}exceeds|the model produced|the .{1,60} (?:called with|are|is) invalid|\w+ tried to (?:call|use)|trying to keep|params\S* must|tool \S+ (?:not found|does not exist)|.{1,80} does not support tools$`;
/** The failure opens the line or follows a label. Elsewhere it is part of a sentence. */
const OPENING = new RegExp(
  String.raw`(?:^|[:=\]|>)-]|[^\p{ASCII}])\s{0,8}["']?(?:${FAILURE}|${SENTENCE})\b`,
  'iu',
);
const LABELLED =
  /\.exceptions\.\w+: |[a-z](?:Error|Exception)(?::| -|\(['"{m])|\b(?:[Ee]rror|[Ee]xception)["']?(?: code)?(?::|=| \d{3})|"status": ?[45]\d\d|\bfailed(?::| with status| error=)|\b(?:ERROR|ERRO?|FATAL)\b/;
const WARNING = new RegExp(String.raw`\bwarn(?:ing)?\b.*\b(?:${FAILURE})`, 'i');
/** Source code and stack frames, as tracebacks and printed templates have them. */
const CODE =
  /^\s*(?:File "|at \S+ \(|at (?:async|new) |(?:raise|throw|return|except|if|const|let|def|class|import|from|assert) |\/\/|#|[\w.]+\.\w+\(|\{[{%#])|\.py:\d+\] {3}|\] {2,}(?:File "|raise |return |\w+ = |[\w.]+\()/;
/** llama-server logs this for each token of a call that is not whole yet. */
const PARTIAL_PARSE = /Failed to parse up to |Partial parse: /;
/** Frames, times, levels and the names of processes and functions. */
const LOG_PREFIX =
  /^(?:[^\w"'{[(<]+|\[[^\]"{]{0,80}\](?=\W*\w)|\(\w+ pid=\d+\)|\d[\d:.,/TZ+-]{4,}(?= )|(?:ERROR|WARN(?:ING)?|Error)(?::| (?=[\d[]))|[DIWE] (?=[a-z])|[a-z]+_\w+: ){1,12}/;
/** A field that holds a message, in JSON, logfmt or a Python dictionary. */
const FIELD = /(?:["'](?:message|msg|error|err|detail)["']\s?:\s*|\b(?:message|msg|error|err)=)(?=["'])/;
/** In logfmt, the figures that a message is about follow it. */
const FIGURES = /^(?: \w{1,30}=\d{1,12}\b){1,8}/;
/** A line with a time or a level of its own is no part of the one before it. */
const RECORD_START =
  /^\s?(?:\[?\d{4}[-/]\d\d[-/]\d\d[T ]|\[?\d\d:\d\d:\d\d|time=|\(\w+ pid=\d+\)|\[GIN\]|\[?(?:DEBUG|INFO|WARN(?:ING)?|ERROR)\b|data: |event: |build: )/;
/** An error is short, or says what it is early. */
const SEARCHED = 2000;
const LABEL_REACH = 400;
const MAX_BARE_MESSAGE = 300;
const MAX_LAYERS = 5;

/** The messages in a line's fields, each out of its own wrappings, and then the output that the line quotes. */
function unwrap(text: string, layers = MAX_LAYERS): ErrorLine {
  const messages = new Set<string>();
  let rest = text;
  let closed = true;
  while (layers > 0 && messages.size < MAX_LAYERS) {
    const field = FIELD.exec(rest.slice(0, findQuotation(rest)?.label ?? SEARCHED));
    if (field === null) break;
    const value = readString(rest, field.index + field[0].length);
    messages.add(unwrap(value.text, layers - 1).message);
    rest = rest.slice(value.end);
    closed = value.closed;
  }
  if (messages.size === 0) return { message: text.trim(), open: true };
  const quotation = findQuotation(rest);
  const tail = quotation ? ` ${rest.slice(quotation.label)}` : (FIGURES.exec(rest)?.[0] ?? '');
  const message = [...messages].join(': ') + tail;
  // What stands before the fields may be all that says what failed.
  const losesKind = errorKind(message) === undefined && errorKind(text) !== undefined;
  return { message: losesKind ? text.trim() : message, open: !closed };
}

export function hasReportForm(text: string): boolean {
  const start = text.slice(0, LABEL_REACH);
  const isWorded = OPENING.test(start) || LABELLED.test(start) || WARNING.test(start);
  return isWorded && !CODE.test(start) && !PARTIAL_PARSE.test(start);
}

function isReport(line: string): boolean {
  // Nearly all of a log's lines stop here, before the dearer search for a quotation.
  if (!hasReportForm(line)) return false;
  const words = line.slice(0, findQuotation(line)?.start);
  return hasReportForm(words) && speaksOfModels(words);
}

/** The first line decides whether the text is an error. */
export function readErrorLine(text: string): ErrorLine | undefined {
  const [head = ''] = text.slice(0, SEARCHED).split('\n', 1);
  const abort = /what\(\)|terminat|GGML_ASSERT|fatal error/.test(head) ? ABORT.exec(head) : null;
  if (abort) {
    const message = text.slice(text.indexOf(abort[1] ?? abort[2] ?? abort[3] ?? '', abort.index)).trim();
    const open = findQuotation(head) !== undefined || /Invalid diff: '|: $/.test(head);
    return { message, fatal: true, open };
  }
  if (!isReport(head)) return undefined;
  return unwrap(text.replace(LOG_PREFIX, ''));
}

/** What a shell or a runtime says of a process that died. Only in a server's log is that about a model. */
export function readCrashLine(text: string): ErrorLine | undefined {
  const isCrash =
    text.length < MAX_BARE_MESSAGE && /Segm|segm|core dumped|SIG/.test(text) && errorKind(text) === 'crash';
  return isCrash ? { message: text.trim(), fatal: true } : undefined;
}

/** A message that was copied alone has no label, so it must be short, and worded as a known kind of error is. */
export function isBareMessage(text: string): boolean {
  if (text.length > MAX_BARE_MESSAGE || /\b(?:I|we|my|when|if)\b|\?/i.test(text) || CODE.test(text))
    return false;
  const complains = /\b(?:not|no|must|only|requires|exceed\w*|too|failed|unexpected|unknown)\b/i.test(text);
  return hasOwnWording(text) || (complains && errorKind(text) !== undefined && speaksOfModels(text));
}

/** Beside a call or a reply, an exception need not say that it is about one. */
export function exceptionIn(line: string): string | undefined {
  return /^\s*(?:\[?ERROR\]?:?|[\w.]{0,80}(?:Error|Exception):) \S/.test(line) ? line.trim() : undefined;
}

/** Says of each next line whether it is part of the error that starts with this one. */
export function errorContinuation(first: string): ((line: string) => boolean) | undefined {
  const error = readErrorLine(first);
  if (!error?.open) return undefined;
  let quotes = error.fatal === true || findQuotation(first) !== undefined;
  let last = first;
  return (line) => {
    if (RECORD_START.test(line) || readErrorLine(line) !== undefined) return false;
    quotes ||= findQuotation(`${last.slice(-100)}\n${line}`) !== undefined;
    last = line;
    // A reply or a model's text below an error is read for itself.
    return quotes || /^\s*[^\s{[<]/.test(line);
  };
}

/** Where to get the rest of the turn, which an error alone does not have. */
export function reporterNote(message: string): NoteRecord {
  const kind = errorKind(message);
  const what =
    kind === 'refused-call' || kind === 'wrong-arguments' || kind === 'no-such-tool'
      ? 'This error is about a call that had already been parsed, so it does not show what the model wrote.'
      : 'An error shows only part of its turn.';
  const advice = 'For the request and every token, record the turn through Tokenscope.';
  return { type: 'note', code: 'error-only', message: `${what} ${advice}` };
}

/** With the sizes that llama-server's own error body has beside the message. */
export function errorFrame(message: string, sizes?: JsonObject): FrameRecord {
  const [, prompt, size] = /\((\d+) tokens\) exceeds the available context size \((\d+)/.exec(message) ?? [];
  const stated = prompt === undefined ? sizes : { n_prompt_tokens: Number(prompt), n_ctx: Number(size) };
  return { type: 'frame', json: { error: { message, ...stated } } };
}
