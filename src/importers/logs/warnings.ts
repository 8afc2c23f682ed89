/** Counts what a log warns of. One line says little, so the counts make one turn for the whole log. */
import type { LogRecord, LogWarning } from '../../trace/records';
import type { LogEntry } from './entries';

/** What the lines of one request have said. Counts are in tokens. */
interface Request {
  /** The share of its prompt that its slot already held. */
  similarity?: number;
  read?: number;
  milliseconds?: number;
  written?: number;
  /** The line that says that it must be read again. */
  reread?: LogEntry;
  isCounted?: boolean;
  isCut?: boolean;
  /** The line of its end, and the tokens that its slot then held. */
  release?: { entry: LogEntry; held: number };
}

const LINES: readonly (readonly [LogWarning['kind'], RegExp])[] = [
  ['dropped-tools', /^unsupported Responses tool type '([^']{1,60})' skipped/],
  ['template-fallback', /^Template supports tool calls but does not natively describe tools/],
  ['template-fallback', /Template seems to support tool calls, but failed to determine tool format/],
  ['template-fallback', /detected an outdated \w+ chat template|falling back to chatml/],
];
/** A request's route and status: in llama-server, its fork, Ollama, and vLLM or SGLang. */
const ANSWERS = [
  /^(?:done )?request: POST (?<path>\S+) \S* ?(?<status>\d{3})/,
  /log_server_request\] .{0,200} status=(?<status>\d{3}) method="POST" path="(?<path>[^"]+)"/,
  /^\[GIN\] .{0,30}\| (?<status>\d{3}) \|.{0,80}\| POST +"(?<path>[^"]+)"/,
  /"POST (?<path>\S+) HTTP\/[\d.]+" (?<status>\d{3})/,
];
const GENERATING = /\/(?:completions?|messages|responses|chat|generate)(?:\?|$)/;
const TIMING = /^\s*(prompt )?eval time = +([\d.]+) ms \/ +(\d+) tokens/;
/** In tokens: a loss counts from the first where nothing was reused, and from the second anyway. */
const [WHOLE_LOSS, LARGE_LOSS] = [256, 2048];
/** An error brings these about. */
const OF_ERRORS: readonly LogWarning['kind'][] = [
  'cancelled',
  'refused-request',
  'failed-request',
  'no-route',
  'unexplained',
];
/** A verbose log shows these in each turn. */
const OF_TURNS: readonly LogWarning['kind'][] = [...OF_ERRORS, 'context-full'];
const MAX_OPEN = 256;
const MAX_NAMES = 8;

const figure = (text: string, pattern: RegExp): number | undefined => {
  const digits = pattern.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
};

/** Recent builds do not say when they read a prompt again, but their figures do. */
function lostCache({ similarity = 0, read, written, release }: Request): boolean {
  if (read === undefined || written === undefined || release === undefined) return false;
  const prompt = release.held - written + 1;
  return similarity * prompt - (prompt - read) >= (read >= prompt ? WHOLE_LOSS : LARGE_LOSS);
}

export class Warnings {
  private readonly warnings = new Map<LogWarning['kind'], LogWarning>();
  private readonly open = new Map<number, Request>();
  /** The timings' lines name no task on most builds. They follow one that does. */
  private latest: Request | undefined;
  private similarity: number | undefined;
  private size: number | undefined;
  private launched = 0;
  private answered = 0;

  /** `task` is the one that the line names. */
  read(entry: LogEntry, task = entry.task): void {
    const { text } = entry;
    this.size = figure(text, /\bn_ctx(?:_slot)? ?= ?(\d+)/) ?? this.size;
    this.similarity = figure(text, /sim_best = ([\d.]+)/) ?? this.similarity;
    for (const [kind, pattern] of LINES) {
      const match = pattern.exec(text);
      if (match) this.add(kind, entry, match[1]);
    }
    this.readAnswer(entry);
    this.readRequest(entry, task);
  }

  add(kind: LogWarning['kind'], { line, text }: LogEntry, name?: string): LogWarning {
    const warning = this.warnings.get(kind) ?? { kind, count: 0, line, text: text.slice(0, 400) };
    this.warnings.set(kind, warning);
    warning.count++;
    const { names = [] } = warning;
    if (name !== undefined && !names.includes(name) && names.length < MAX_NAMES)
      warning.names = [...names, name];
    if (kind.startsWith('context')) warning.size = this.size;
    return warning;
  }

  /** The warnings since the last time, but for those that `errors` or the log's own turns account for. */
  take(errors: number, hasTokens: boolean): LogRecord {
    for (const request of this.open.values()) if (request.release) this.countReread(request);
    const isTold = ({ kind, count }: LogWarning): boolean =>
      (hasTokens && OF_TURNS.includes(kind)) ||
      (OF_ERRORS.includes(kind) && errors >= (kind === 'unexplained' ? 1 : count));
    const warnings = [...this.warnings.values()].filter((warning) => !isTold(warning));
    this.warnings.clear();
    return { type: 'log', requests: Math.max(this.launched, this.answered), warnings };
  }

  /** The log is over, so requests that it leaves open count as they are. */
  end(): void {
    for (const request of this.open.values()) this.countReread(request);
  }

  private readAnswer(entry: LogEntry): void {
    if (!entry.text.includes('POST')) return;
    const { path = '', status = '' } =
      ANSWERS.map((form) => form.exec(entry.text)).find(Boolean)?.groups ?? {};
    if (!GENERATING.test(path)) return;
    this.answered++;
    if (status === '404') this.add('no-route', entry, path);
    else if (status === '499') this.add('cancelled', entry);
    else if (status >= '400') this.add(status < '500' ? 'refused-request' : 'failed-request', entry, status);
  }

  private readRequest(entry: LogEntry, named: number | undefined): void {
    const { text } = entry;
    const cancelled = figure(text, /^cancel task, id_task = (\d+)/);
    if (cancelled !== undefined && !this.open.get(cancelled)?.release) this.add('cancelled', entry);
    if (named !== undefined) {
      const isLaunch = /^processing task|\] slot is processing task/.test(text);
      // An excerpt may start after the launch.
      this.latest = (isLaunch ? undefined : this.open.get(named)) ?? this.track(named);
      this.launched += Number(isLaunch);
    }
    const request = this.latest ?? {};
    const [, isPrompt, milliseconds, tokens] = TIMING.exec(text) ?? [];
    if (isPrompt) Object.assign(request, { read: Number(tokens), milliseconds: Number(milliseconds) });
    else if (tokens) request.written = Number(tokens);
    else if (text.startsWith('forcing full prompt re-processing')) request.reread = entry;
    else if (text.startsWith('slot context shift')) request.isCut = true;
    else if (/^stop processing|\] slot released/.test(text)) this.release(request, entry);
  }

  private track(id: number): Request {
    const [oldest = id] = this.open.keys();
    for (const gone of this.open.size < MAX_OPEN ? [id] : [id, oldest]) {
      this.countReread(this.open.get(gone) ?? {});
      this.open.delete(gone);
    }
    const request = { similarity: this.similarity };
    this.similarity = undefined;
    this.open.set(id, request);
    return request;
  }

  private release(request: Request, entry: LogEntry): void {
    const { text } = entry;
    const held = figure(text, /\bn_(?:tokens|past) ?= ?(\d+)/) ?? 0;
    request.release = { entry, held };
    const isFull = this.size !== undefined && held >= this.size - 1;
    // llama.cpp says `truncated` of a reply that met the context's end too, and its fork only of a cut prompt.
    if (request.isCut ?? text.includes('truncated=true')) this.add('context-cut', entry);
    else if (isFull || text.includes('truncated = 1')) this.add('context-full', entry);
  }

  private countReread(request: Request): void {
    const shownBy = request.reread ?? (lostCache(request) ? request.release?.entry : undefined);
    if (shownBy === undefined || request.isCounted) return;
    request.isCounted = true;
    const warning = this.add('reread', shownBy);
    // A sum over only some of them would mislead.
    const isWhole = warning.count === 1 || warning.tokens !== undefined;
    const sum = (total = 0, part?: number): number | undefined =>
      isWhole && part !== undefined ? total + part : undefined;
    warning.milliseconds = sum(warning.milliseconds, request.milliseconds);
    warning.tokens = sum(warning.tokens, request.read);
  }
}
