/** The wordings in which servers and agents report a failed tool call. */
import { asObject, asString, parseJson } from '../../base/json';
import type { FrameRecord, NoteRecord } from '../../trace/records';

export interface ErrorLine {
  message: string;
  /** The process died, and every turn with it. */
  fatal?: boolean;
  /** It quotes text, which may go on over the next lines. */
  open?: boolean;
}

const ABORT =
  /(?:^|\s)what\(\): +(.+)|(?:terminating|terminate called) .{0,80}?exception of type [\w:]+: (.+)|(\S*\.(?:cpp|c|cu|h):\d+: (?:GGML_ASSERT|fatal error).*)/;
/** Where the message proper starts. */
const WORDINGS = new RegExp(
  [
    'Unexpected empty grammar stack',
    'Failed to parse (?:tool call arguments as JSON|input at pos \\d)',
    'Failed to initialize samplers',
    'Invalid diff: ',
    'unparsed [\\w-]+ output: ',
    'The model produced output that does not match',
    'error parsing tool call: ',
    'error parsing grammar: ',
    'Invalid input for tool \\S+: ',
    'The \\S+ tool was called with invalid arguments',
    "Model tried to call unavailable tool '",
    'failed to parse function arguments: ',
    '(?:the )?request (?:\\(\\d+ tokens\\) )?exceeds the available context size',
  ].join('|'),
);
const OLLAMA =
  /level=(?:WARN|ERROR) .*?msg="([^"]*(?:tool|pars)[^"]*)"(?: .*?\berror=("(?:[^"\\]|\\.)*"|\S+))?/;
const GOES_ON = /at pos \d+: |output: |Invalid diff: '|raw='|Text: |Value: |accepting piece: $/;
const JSON_ERROR = /\{\s*"(?:error|code|message)"\s*:/;
/** An error is short, or says what it is early. */
const SEARCHED = 2000;

function jsonMessage(line: string): string | undefined {
  const start = line.search(JSON_ERROR);
  if (start < 0) return undefined;
  const json = asObject(parseJson(line.slice(start, line.lastIndexOf('}') + 1)));
  if (json?.error === undefined && !asString(json?.type)?.endsWith('_error')) return undefined;
  return asString(json?.error) ?? asString((asObject(json?.error) ?? json)?.message);
}

/** Where a wording follows other words, they end as a label does. Otherwise it is part of a sentence. */
const LABEL_END = /(?:^|[:=\]|>)-]|\bError|\bERROR|[^\p{ASCII}])\s*["']?$/u;

/** A wording that was copied out of a JSON string keeps its escapes. */
function unescaped(before: string, text: string): string | undefined {
  if (!before.endsWith('"')) {
    return /^[^"]*>\\n/.test(text)
      ? text.replace(/\\["\\nt]/g, (escape) => asString(parseJson(`"${escape}"`)) ?? '')
      : undefined;
  }
  const body = /^(?:[^"\\]+|\\["\\/bfnrt]|\\u[\da-f]{4}){0,100000}/i.exec(text)?.[0];
  return asString(parseJson(`"${body ?? ''}"`));
}

export function readErrorLine(line: string): ErrorLine | undefined {
  const head = line.slice(0, SEARCHED);
  const abort = /what\(\)|terminat|GGML_ASSERT|fatal error/.test(head) ? ABORT.exec(head) : null;
  if (abort) {
    const message = line.slice(line.indexOf(abort[1] ?? abort[2] ?? abort[3] ?? '', abort.index)).trim();
    return { message, fatal: true, open: GOES_ON.test(head) };
  }
  const ollama = head.includes('level=') ? OLLAMA.exec(head) : null;
  if (ollama) {
    const [, what = '', why] = ollama;
    return { message: why ? `${what}: ${asString(parseJson(why)) ?? why}` : what };
  }
  const start = head.search(WORDINGS);
  const reported = start >= 0 || /^(?:got exception|Error|\[?ERROR)/.test(head);
  const message = reported && JSON_ERROR.test(head) ? jsonMessage(line) : undefined;
  if (message !== undefined) return { message };
  const before = line.slice(0, Math.max(start, 0));
  if (start < 0 || !LABEL_END.test(before)) return undefined;
  const quoted = unescaped(before, line.slice(start));
  return quoted ? { message: quoted } : { message: line.slice(start).trim(), open: GOES_ON.test(head) };
}

const AGENT_WORDING =
  /^(?:Invalid input for tool|The \S+ tool was|Model tried to call|failed to parse function)/;

/** Where to get the rest of the turn, which an error alone does not have. */
export function reporterNote(message: string, verbose: boolean): NoteRecord | undefined {
  if (verbose) return undefined;
  const what = AGENT_WORDING.test(message)
    ? 'The agent, not the server, reported this error, on a call that it had received.'
    : 'An error shows only part of its turn.';
  const advice =
    'For the request and every token, record the turn through Tokenscope, or start llama-server with -v.';
  return { type: 'note', code: 'error-only', message: `${what} ${advice}` };
}

export function errorFrame(message: string): FrameRecord {
  return { type: 'frame', json: { error: { message } } };
}
