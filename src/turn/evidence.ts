import { type PromptUsage, readUsage } from '../apis/usage';
import type { FindingsRecord, ReplyRecord, VerdictsRecord } from '../trace/export-records';
import { type JsonObject, asArray, asCount, asObject, asString, isObject, parseJson } from '../base/json';
import { quote } from '../base/quote';
import {
  GRAMMAR_SOURCES,
  type EndRecord,
  type ExperimentRecord,
  type FrameRecord,
  type GrammarRecord,
  type HeaderRecord,
  type LogRecord,
  type NoteRecord,
  type OriginalRecord,
  type PromptProgress,
  type RequestRecord,
  type ServerRecord,
  type TraceRecord,
} from '../trace/records';
import { ownLimit, uncarriedFields } from '../apis/fields';
import { unstatedOptions } from '../apis/ollama/settings';
import { apiAt } from '../apis/registry';
import { parsedBody } from '../apis/request';
import { frameText, readFrame } from '../apis/frames';
import { quotedOutput } from '../apis/quoted-output';
import { Reply } from '../apis/reply';
import { afterStep, type Guarded } from './guarded';
import { hasLostSpaces } from './spelled-prompt';
import { spellsReply } from './spelled-reply';
import { TokenLog } from './token-log';
import type { ContextUse, Note } from './types';

const MAX_NOTES = 50;
const CONSTRAINING_FIELDS = ['grammar', 'json_schema', 'response_format', 'format'];

export const LIKELY_TOKENS: NoteRecord = {
  type: 'note',
  code: 'tokens-likely',
  message:
    'The server sent only text, so these tokens are likely, not certain: they spell that text in as many ' +
    'tokens as the server counted. The probabilities are the model’s own for this spelling.',
};

const APPROXIMATE_PROMPT: Note = {
  code: 'prompt-approximate',
  message:
    'The prompt is approximate: the server spelled it back from its tokens, and dropped spaces before ' +
    'punctuation. The model saw them.',
};

export const FOREIGN_TOKENS: Note = {
  code: 'tokens-untrusted',
  message:
    "The tokens in the server's `logprobs` do not spell its reply, so they and their probabilities are left out.",
};

/** Everything that a turn's records say, and nothing derived from it. */
export class Evidence {
  header: HeaderRecord | null = null;
  request: RequestRecord | null = null;
  /** The request as the server got it. */
  requestBody: JsonObject | undefined;
  /** The request as the client sent it, where the proxy sent another. */
  original: OriginalRecord | null = null;
  private originalBody: JsonObject | undefined;
  readonly usage: PromptUsage = {};
  readonly results: { id: string; text: string; failed?: boolean }[] = [];
  readonly askedAt: string[] = [];
  server: ServerRecord | null = null;
  status: number | null = null;
  grammar: GrammarRecord | null = null;
  prompt: string | null = null;
  end: EndRecord | null = null;
  /** The server's last word on how far it had read the prompt. */
  progress: PromptProgress | null = null;
  /** Milliseconds from the request to the first text or token of a stream. */
  firstOutput: number | null = null;
  /** The same to the turn's end, which under the guard comes after the reply's. */
  closed: number | null = null;
  guard: Guarded | null = null;
  /** The model's text, where a record gives it with no tokens. */
  rawText = '';
  /** Frames that mean nothing in any API. */
  readonly garbage: string[] = [];
  readonly notes: Note[] = [];
  readonly experiments: ExperimentRecord[] = [];
  /** Set where the turn sums up a server's log, in place of holding a reply. */
  logSummary: LogRecord | null = null;
  /** In a report: the findings as they were exported. */
  exported: FindingsRecord | null = null;
  /** In a report: what the grammar said, as it was exported. */
  verdicts: VerdictsRecord | null = null;
  /** By a gap's first position. */
  readonly gapReasons = new Map<number, string>();
  log = new TokenLog();
  readonly reply: Reply = new Reply({
    token: (token, count, time) => this.log.addFromWire(token, count, time, this.reply.deltas.length),
    total: (count) => this.log.setTotal(count),
    record: (record) => this.push(record),
    request: () => this.requestBody,
  });
  private promptIsRendered = false;
  private reportedSettings: JsonObject = {};

  get clientRequest(): JsonObject | undefined {
    return this.originalBody ?? this.requestBody;
  }

  /** The request whose tools, calls and results the model got: the client's, where hooks have written those as text. */
  get meantRequest(): JsonObject | undefined {
    const asText = this.original?.hooks?.some(({ hook }) => hook.startsWith('write-'));
    return asText ? this.clientRequest : this.requestBody;
  }

  get responseId(): string | null {
    return this.original?.responseId ?? this.reply.id;
  }

  /** The server's defaults, then what it takes from the request, then what the server says it used. */
  get settings(): JsonObject {
    const asked = Object.entries(this.requestBody ?? {}).filter(
      ([key, value]) =>
        value !== null && (typeof value !== 'object' || ['samplers', 'logit_bias', 'stop'].includes(key)),
    );
    const api = apiAt(this.request?.path ?? '');
    const ignored = api ? uncarriedFields(api, Object.fromEntries(asked), this.server) : [];
    const dropped = ['prompt', 'input', 'system', 'instructions', 'grammar', ...ignored];
    const fromRequest = Object.fromEntries(asked.filter(([key]) => !dropped.includes(key)));
    return {
      ...unstatedOptions(this.server),
      ...this.server?.defaults,
      ...fromRequest,
      ...this.reportedSettings,
    };
  }

  /** The reply's tokens, shown or only counted. 0 where that is not known. */
  get written(): number {
    return Math.max(this.usage.written ?? 0, this.log.count);
  }

  /** What the server reports of the turn comes before what it said of itself. */
  get context(): ContextUse {
    const { reportedSettings: reported, usage, server } = this;
    const sizes = [usage.contextSize, reported.n_ctx, reported.num_ctx, server?.contextSize];
    const size = sizes.map(asCount).find(Boolean) ?? null;
    const used = usage.prompt === undefined ? usage.needed : usage.prompt + this.written;
    return { size, used: used ?? null };
  }

  /** False only where the request is known, and asks for nothing that takes a grammar. */
  get mayHaveGrammar(): boolean {
    const body = this.requestBody;
    if (body === undefined) return true;
    const offersTools = asArray(body.tools).length > 0 && body.tool_choice !== 'none';
    return (
      offersTools ||
      CONSTRAINING_FIELDS.some((field) => Boolean(body[field])) ||
      Boolean(asString(this.server?.defaults?.grammar))
    );
  }

  push(record: TraceRecord): void {
    switch (record.type) {
      case 'frame':
        this.addFrame(record);
        break;
      case 'token':
        if (!this.log.hasObserved) this.dropNote('text-only');
        this.log.addRecord(record, this.reply.deltas.length);
        break;
      case 'header':
        this.header = record;
        break;
      case 'request': {
        const body = parsedBody(record);
        this.request = record;
        this.requestBody = body && { ...body, ...record.added };
        break;
      }
      case 'original':
        this.original = record;
        this.originalBody = asObject(parseJson(record.body));
        break;
      case 'result':
        this.results.push(record);
        break;
      case 'log':
        this.logSummary = record;
        break;
      case 'asked':
        this.askedAt.push(record.at);
        break;
      case 'server':
        this.server = record;
        break;
      case 'response':
        this.status = record.status;
        break;
      case 'progress':
        this.progress = record;
        break;
      case 'text':
        this.rawText += record.text;
        break;
      case 'grammar':
        this.addGrammar(record);
        break;
      case 'settings':
        this.reportedSettings = { ...this.reportedSettings, ...record.values };
        break;
      case 'prompt':
        if (record.rendered || !this.promptIsRendered) this.prompt = record.text;
        this.promptIsRendered ||= record.rendered === true;
        this.usage.needed ??= record.tokens;
        break;
      case 'note':
        this.log.onlyLikely ||= record.code === LIKELY_TOKENS.code;
        if (this.notes.length < MAX_NOTES) this.notes.push({ code: record.code, message: record.message });
        break;
      case 'piece':
        this.log.vocabulary.intern(record.id, record.piece);
        break;
      case 'gap':
        this.gapReasons.set(record.index, record.reason);
        break;
      case 'experiment':
        this.experiments.push(record);
        break;
      case 'delta':
        this.reply.addDelta(record);
        break;
      case 'reply':
        this.addReply(record);
        break;
      case 'verdicts':
        this.verdicts = record;
        break;
      case 'findings':
        this.exported = record;
        break;
      case 'attempt':
      case 'breakpoint':
      case 'guard':
        this.guard = afterStep(this.guard, record);
        if (record.type === 'guard') this.closed = record.t ?? null;
        break;
      case 'held':
      case 'end':
        // A held reply has ended as its own record says, whatever befalls the turn later.
        if (this.guard?.outcome !== null) this.end = { ...record, type: 'end' };
        if (record.type === 'end') this.closed ??= record.t ?? null;
        this.guard = afterStep(this.guard, record);
        this.checkTokens();
        this.takeQuotedOutput();
        this.checkPrompt();
        this.checkFinish();
        break;
    }
  }

  private dropNote(code: string): void {
    const at = this.notes.findIndex((note) => note.code === code);
    if (at !== -1) this.notes.splice(at, 1);
  }

  private checkTokens(): void {
    const { log, reply, header } = this;
    // A log and a report list tokens that were checked, or cut, before.
    const cameInFrames = log.hasObserved && !log.listed && header?.source !== 'export';
    if (!cameInFrames || spellsReply(log, reply.message)) return;
    this.log = log.forgotten();
    this.notes.push(FOREIGN_TOKENS);
  }

  private checkPrompt(): void {
    const { prompt, requestBody } = this;
    if (prompt === null || this.promptIsRendered || requestBody === undefined) return;
    const isNoted = this.notes.some(({ code }) => code === APPROXIMATE_PROMPT.code);
    if (!isNoted && hasLostSpaces(prompt, requestBody)) this.notes.push(APPROXIMATE_PROMPT);
  }

  /** The fork says `stop` or `tool_calls` of a reply that the request's limit has cut off. */
  private checkFinish(): void {
    const { message } = this.reply;
    const last = message.calls.at(-1);
    const seemsWhole = last ? parseJson(last.arguments) !== undefined : message.finishReason !== 'stop';
    const isAtLimit = this.written > 0 && this.written === ownLimit(this.requestBody ?? {});
    if (!isAtLimit || seemsWhole || message.finishReason === null || message.finishReason === 'length')
      return;
    this.notes.push({
      code: 'finish-misreported',
      message: `The server told the client ${quote(message.finishReason)}, but the reply had run into the request's limit.`,
    });
    message.finishReason = 'length';
  }

  private addFrame(frame: FrameRecord): void {
    if (isObject(frame.json)) readUsage(this.usage, frame.json);
    if (!readFrame(this.reply, frame) && this.garbage.length < MAX_NOTES) {
      this.garbage.push(quote(frameText(frame) ?? JSON.stringify(frame.json ?? null), 200));
    }
    if (this.reply.streamed && this.reply.deltas.length + this.log.count > 0)
      this.firstOutput ??= frame.t ?? null;
  }

  /** Where an error is all that came, what it quotes stands for the model's output. */
  private takeQuotedOutput(): void {
    const { reply } = this;
    if (this.log.hasObserved || this.rawText !== '' || reply.deltas.length > 0) return;
    const quoted = reply.errors.map(quotedOutput).find((output) => output !== undefined);
    if (quoted?.tool !== undefined) reply.addToCall(0, { name: quoted.tool, arguments: quoted.text });
    else if (quoted) this.rawText = quoted.text;
  }

  private addReply(record: ReplyRecord): void {
    const { reply, log } = this;
    const { streamed, raw, postSampling, statedFinish, parsed, tokensPerSecond = null } = record;
    Object.assign(reply, { streamed, raw, postSampling, statedFinish, tokensPerSecond, started: parsed });
    reply.drafted = record.drafted === true;
    reply.callsAsText = record.callsAsText === true;
    reply.message.finishReason = record.finishReason ?? null;
    reply.errors.push(...record.errors.slice(0, MAX_NOTES));
    this.garbage.push(...record.garbage.slice(0, MAX_NOTES));
    for (const { message, call } of record.breaches) reply.breach(message, call);
    Object.assign(this.usage, { prompt: record.promptTokens, needed: record.neededTokens });
    log.setTotal(record.count);
    log.positionsExact = record.numbered;
  }

  private addGrammar(grammar: GrammarRecord): void {
    const trust = (record: GrammarRecord): number => GRAMMAR_SOURCES.indexOf(record.source);
    if (this.grammar === null || trust(grammar) >= trust(this.grammar)) this.grammar = grammar;
  }
}
