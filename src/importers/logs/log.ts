/** A server's log, and error text, which is a log of one entry. */
import { loggedMessage, LogSources, type SourceReader } from './sources';
import { errorKind, ownWords } from '../../apis/error-kinds';
import { quotedOutput } from '../../apis/quoted-output';
import { makeOfWords } from '../../apis/server-make';
import { isObject } from '../../base/json';
import { Failure } from '../../base/failure';
import { SERVER_NAMES, type ServerFlavor } from '../../trace/records';
import type { Importer, Line, LineReader, TurnSink } from '../importer';
import { jsonImporter, sseImporter } from '../http/reader';
import { dumpImporter } from './dump';
import { EntryJoiner, startsEntry, type LogEntry } from './entries';
import { readCrashLine, readErrorLine, reporterNote, type ErrorLine } from './error-lines';
import { LogExcerpt } from './excerpt';
import { ForkEntries } from './fork';
import { FORK_LINE } from './fork-line';
import { MainlineEntries } from './mainline';
import { OllamaTrace } from './ollama-trace';
import { hostOfLine, isErrorLevel } from './other-servers';
import { ServerLog } from './server-log';

const NO_TOKENS =
  "It is a server's log with no token, reply or error in it. Start llama-server with -v to log every token, and send the request again.";
export const LLAMA_LOG =
  'It is ik_llama.cpp\'s llama.log. Each "Resampling because" line is a token that the model chose and the grammar masked, but it names no turn or position. Start the server with -v and open its output, which has the tokens and the grammar.';
/** Entries that repeat a model's or a user's text, in which an error's wording is only a quotation. */
const QUOTING =
  /^(?:Pars(?:ing|ed) |Partial parse|Matched tool|converted request|launching slot|Grammar |Failed to parse up to)/;
/** Errors that the server's libraries print with no heading. */
const SERVERS_OWN = /^(?:[a-z]+_\w+: |parse: |got exception|Failed to parse )/;
const NAMING_REACH = 300;
const MESSAGE_KEY = /error|message$|^msg$|^details?$/i;

class LogReader implements SourceReader {
  private readonly log: ServerLog;
  private readonly mainline: MainlineEntries;
  private readonly fork: ForkEntries;
  private readonly excerpt: LogExcerpt;
  private readonly ollamaTrace = new OllamaTrace();
  private readonly joiner = new EntryJoiner((entry) => this.entry(entry));
  /** People get a dump by adding a line to the server, so it comes inside a log. */
  private dump: LineReader | undefined;
  private verbose = false;
  private lastLine = 0;
  /** The servers that a paste names beside its errors, as in a traceback's paths. */
  private readonly named = new Set<ServerFlavor>();

  constructor(sink: TurnSink) {
    this.log = new ServerLog(sink);
    this.mainline = new MainlineEntries(this.log);
    this.fork = new ForkEntries(this.log);
    this.excerpt = new LogExcerpt(this.log.tasks);
  }

  line(line: Line): void {
    this.lastLine = line.number;
    if (!this.dump && !this.log.hasTokens && dumpImporter.recognises(line.text)) {
      this.joiner.flush();
      this.log.traffic.finish(line.number);
      this.dump = dumpImporter.open(this.log.tasks.laterTurns());
    }
    (this.dump ?? this.joiner).line(line);
  }

  pause(): void {
    this.dump?.pause?.();
    this.joiner.pause();
    this.log.traffic.failures.expire(Infinity);
    for (const task of this.log.tasks.where(({ at }) => at.release !== undefined)) task.end();
    this.log.sumUp();
  }

  end(): void {
    const { log, excerpt } = this;
    this.dump?.end();
    if (this.dump) return;
    this.joiner.flush();
    const detail = this.isServersLog ? undefined : excerpt.errorDetail();
    if (detail) this.addError({ message: detail }, { text: detail, line: this.lastLine, headed: false });
    if (!log.hasTokens) excerpt.addModelText();
    log.end(this.lastLine);
    if (!log.hasTokens) excerpt.readOthers([sseImporter, jsonImporter]);
    log.sumUp();
  }

  endEmpty(): void {
    if (this.log.hasRefusals) throw new Failure('bad-input', LLAMA_LOG);
    if (!this.log.sumUp(true)) throw new Failure('bad-input', NO_TOKENS);
  }

  private entry(entry: LogEntry): void {
    const { log } = this;
    const { text, line } = entry;
    if (FORK_LINE.test(text)) {
      this.fork.read(entry);
      return;
    }
    // A verbose log prints prompts, whose lines may be those of any log.
    const isServers = !this.verbose || entry.headed;
    const host = this.verbose ? undefined : hostOfLine(text);
    if (host) log.describe({ flavor: host });
    if (!this.verbose && this.ollamaTrace.read(text)) return;
    if (isServers && !QUOTING.test(text)) log.warnings.read(entry);
    if (log.parameters.read(text, line) || log.readSampling(entry) || this.mainline.read(entry)) return;
    // The first token's text may be parsed before its line is logged.
    this.verbose ||= log.hasTokens || text.startsWith('sending result for task');
    if ((!this.verbose && this.excerpt.read(entry)) || QUOTING.test(text)) return;
    const error =
      readErrorLine(text) ?? (this.verbose || !this.isServersLog ? undefined : readCrashLine(text));
    if (error && (!this.verbose || entry.headed || error.fatal || SERVERS_OWN.test(text)))
      this.addError(error, entry);
    else if (entry.isError ?? (this.isServersLog && !this.verbose && isErrorLevel(text)))
      log.warnings.add('unexplained', entry);
    else if (!this.verbose && !entry.headed) {
      this.excerpt.keep(entry);
      const make = this.isServersLog ? undefined : makeOfWords(text.slice(0, NAMING_REACH));
      if (make) this.named.add(make);
    }
  }

  private get isServersLog(): boolean {
    return SERVER_NAMES[this.log.tasks.server.flavor] !== null;
  }

  private addError(error: ErrorLine, entry: LogEntry): void {
    const { log } = this;
    const { text, line } = entry;
    const { failures } = log.traffic;
    if (error.fatal && log.hasTokens) return log.traffic.abort(error.message, line);
    // The turn that goes on without its grammar says why.
    if (log.hasTokens && error.message.startsWith('error parsing grammar')) return;
    // A request that fails while it is read is never posted.
    const isOfRequest = text.startsWith('got exception');
    if (isOfRequest) log.parameters.claim();
    if (!this.isServersLog) {
      // The message has lost the label that may have named the server.
      const [named, another] = this.named;
      const make = makeOfWords(ownWords(text)) ?? (another ? undefined : named);
      if (make) log.describe({ flavor: make });
    }
    const task =
      log.hasTokens ||
      entry.task !== undefined ||
      (entry.headed && (isOfRequest || text.includes('unparsed')))
        ? failures.add(error.message, line, undefined, log.tasks.find(entry.task))
        : failures.addPasted(error, line);
    const written = errorKind(error.message) === 'gave-up' ? this.ollamaTrace.take() : '';
    if (written !== '' && !quotedOutput(error.message)) task?.add({ type: 'text', text: written });
    if (!this.verbose) task?.add(reporterNote(error.message));
    log.traffic.settle(line);
  }
}

export const logImporter: Importer = {
  description: "a server's log",
  recognises: (line) =>
    loggedMessage(line) !== undefined ||
    /^(?:\w+: )?build:? \d+ \(\w+\) with /.test(line) ||
    (startsEntry(line) && !/^(?:"|Grammar: (?![\w-]+ ::=)|Chat format|(?:\[\d+\] )?Resampling)/.test(line)),
  open: (sink) => new LogSources(sink, (own) => new LogReader(own)),
};

/** A program's own JSON for an error, as opposed to a document that quotes one. */
function reportsError(value: unknown, depth = 0): boolean {
  if (!isObject(value) || 'role' in value || depth > 2) return false;
  const fields = Object.entries(value);
  const plain = JSON.stringify(Object.fromEntries(fields.filter(([, inner]) => typeof inner !== 'object')));
  return fields.some(
    ([key, inner]) =>
      MESSAGE_KEY.test(key) &&
      (typeof inner === 'string' ? readErrorLine(plain) !== undefined : reportsError(inner, depth + 1)),
  );
}

export const errorTextImporter: Importer = {
  description: "a server's or an agent's error text",
  // A line that starts as JSON is part of a document, which may only quote an error.
  recognises: (line, objects = []) =>
    objects.some((object) => reportsError(object)) ||
    (!/^\s*(?:"[^"]*"\s*(?::|,?$)|\[?\s*\{(?!\s*["']error["'])|\[\s*$)/.test(line) &&
      readErrorLine(line) !== undefined),
  open: (sink) => new LogSources(sink, (own) => new LogReader(own)),
};
