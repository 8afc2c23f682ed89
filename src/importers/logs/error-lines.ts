/** The wordings in which servers and agents report a failed tool call. */
import { asObject, asString, parseJson } from '../../trace/json';
import type { FrameRecord } from '../../trace/records';

export interface ErrorLine {
  message: string;
  /** The process died, and every turn with it. */
  fatal: boolean;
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

export function readErrorLine(line: string): ErrorLine | undefined {
  const head = line.slice(0, SEARCHED);
  const abort = /what\(\)|terminat|GGML_ASSERT|fatal error/.test(head) ? ABORT.exec(head) : null;
  if (abort) return { message: (abort[1] ?? abort[2] ?? abort[3] ?? '') + line.slice(SEARCHED), fatal: true };
  const ollama = head.includes('level=') ? OLLAMA.exec(head) : null;
  if (ollama) {
    const [, what = '', why] = ollama;
    return { message: why ? `${what}: ${asString(parseJson(why)) ?? why}` : what, fatal: false };
  }
  const start = head.search(WORDINGS);
  const message = JSON_ERROR.test(head) ? jsonMessage(line) : undefined;
  if (message !== undefined) return { message, fatal: false };
  return start < 0 ? undefined : { message: line.slice(start), fatal: false };
}

export function errorFrame(message: string): FrameRecord {
  return { type: 'frame', json: { error: { message } } };
}
