/** llama.cpp's entries. They are known by their messages, since the names of its functions change. */
import type { JsonObject } from '../../base/json';
import { TOKEN_ENTRY, type LogEntry } from './entries';
import { closedPiece } from './piece-text';
import type { ServerLog } from './server-log';

const CHUNK = /^(?:http: streamed chunk|data stream, to_send): /;
const EXCHANGE = /^(?:done )?request: [A-Z]+ (\S+) \S* ?\d{3}/;
const BUILD = /^(?:\w+: )?build:? (\d+) \((\w+)\) with /;
const MODEL =
  /^loading model '(?:.*[/\\])?(.+)'|^llama_model_loader: loaded meta data .*? from (?:.*[/\\])?(.+?) \(version/;
const NEW_PROMPT = /^new prompt, n_ctx_slot = (\d+), .*?n_(?:prompt_)?tokens = (\d+)/;
const END_TOKEN = /^(?:print_info|llm_load_print_meta): (EO[STGM]) token += (\d{1,9}) '(.+)'/;

function samplerSettings(text: string): JsonObject {
  const pairs = [...text.matchAll(/\b(\w+) = (-?\d+(?:\.\d+)?)/g)];
  return Object.fromEntries(
    pairs.map(([, name = '', value]) => [name === 'temp' ? 'temperature' : name, Number(value)]),
  );
}

export class MainlineEntries {
  private sampler: JsonObject | undefined;
  private readonly posted = new WeakSet<object>();
  /** An exchange is three entries, between which another thread's may come. */
  private paths: string[] = [];
  private bodies: string[] = [];
  private overlapped = false;

  constructor(private readonly log: ServerLog) {}

  /** False for an entry that it does not know. */
  read(entry: LogEntry): boolean {
    if (entry.headed && this.log.tasks.server.flavor === 'unknown') this.log.describe({ flavor: 'mainline' });
    if (entry.task !== undefined) return this.readSlot(entry.task, entry);
    return this.readExchange(entry) || this.readQueue(entry) || this.readStart(entry);
  }

  private readSlot(id: number, entry: LogEntry): boolean {
    const { log } = this;
    const { text, line } = entry;
    const token = TOKEN_ENTRY.exec(text);
    const [, size, prompt] = NEW_PROMPT.exec(text) ?? [];
    if (token) {
      const piece = closedPiece(text.slice(token[0].length));
      if (piece === undefined) log.damaged(line, "its token's text has no closing quote");
      log.token(log.task(id, entry), Number(token[1]), Number(token[2]), piece, entry);
    } else if (/^n_decoded = \d*(?:, n_rem|$)|next token/.test(text))
      log.damaged(line, 'it is not a whole token line');
    else if (text.startsWith('processing task')) {
      const task = log.fresh(id, entry);
      task.at.launch = line;
      // Without the queue's lines, only a task that runs alone can be sure of the parameters before it.
      if (!this.posted.has(task) && log.tasks.where(({ at }) => at.release === undefined).length === 1)
        log.claimParameters(task);
      if (this.sampler) task.add({ type: 'settings', values: this.sampler });
      this.sampler = undefined;
    } else if (Number(prompt) >= Number(size))
      log.task(id, entry).sizes = { n_prompt_tokens: Number(prompt), n_ctx: Number(size) };
    else if (text.startsWith('stop processing')) {
      log.tasks.find(id)?.release(line);
      log.traffic.settle(line);
    } else return false;
    return true;
  }

  private readQueue(entry: LogEntry): boolean {
    const { log } = this;
    const { text, line } = entry;
    const [, posted, removed, cancelled, failed, error = ''] =
      /^(?:new task, id = (\d+)\/\d+, front = 0|remove task (\d+) from|cancel task, id_task = (\d+)|task id = (\d+), error: (.*))/s.exec(
        text,
      ) ?? [];
    const known = log.tasks.find(Number(removed ?? cancelled));
    if (posted !== undefined) {
      const task = log.fresh(Number(posted), entry);
      this.posted.add(task);
      log.claimParameters(task);
    } else if (failed !== undefined)
      log.traffic.failures.add(error.trim(), line, undefined, log.task(Number(failed), entry));
    else if (known && cancelled !== undefined) log.traffic.failures.cancel(known);
    else if (known) {
      known.at.removal ??= line;
      log.traffic.settle(line);
    } else if (text.startsWith('sampler params:')) this.sampler = samplerSettings(text);
    else return false;
    return true;
  }

  private readExchange({ text, line, headed }: LogEntry): boolean {
    const { traffic } = this.log;
    const chunk = CHUNK.exec(text);
    const path = EXCHANGE.exec(text)?.[1];
    if (chunk) traffic.chunk(text.slice(chunk[0].length), line);
    else if (!headed) return false;
    else if (path !== undefined) this.paths = [...this.paths.slice(-7), path];
    else if (text.startsWith('request:')) {
      this.overlapped ||= this.bodies.length > 0;
      this.bodies = [...this.bodies.slice(-7), text.slice('request:'.length).trim()];
    } else if (text.startsWith('response:')) {
      const route = new Set(this.paths).size === 1 ? this.paths[0] : undefined;
      const [body, response] = [this.bodies.shift(), text.slice('response:'.length)];
      this.paths.shift();
      if (this.overlapped) {
        traffic.exchange(route, undefined, response, line);
        traffic.exchange(route, body, undefined, line);
      } else traffic.exchange(route, body, response, line);
      this.overlapped &&= this.bodies.length > 0;
    } else return false;
    return true;
  }

  private readStart({ text, line }: LogEntry): boolean {
    const { log } = this;
    const build = BUILD.exec(text);
    const model = MODEL.exec(text);
    const [, kind, id, piece] = END_TOKEN.exec(text) ?? [];
    if (build) log.restart(`b${build.slice(1).join('-')}`, line);
    // A draft model is loaded after the main one.
    else if (model) log.describe({ model: log.tasks.server.model ?? model[1] ?? model[2] });
    else if (piece !== undefined) {
      if (log.tasks.pieces.size < 32 && !log.tasks.pieces.has(Number(id)))
        log.tasks.pieces.set(Number(id), piece);
      if (kind === 'EOS') log.describe({ eosToken: log.tasks.server.eosToken ?? piece });
    } else return false;
    return true;
  }
}
