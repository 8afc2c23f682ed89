/** ik_llama.cpp's entries. */
import { asCount, asString, type JsonObject } from '../../base/json';
import type { LogEntry } from './entries';
import { readForkLine } from './fork-line';
import type { ServerLog } from './server-log';

export class ForkEntries {
  /** By thread: the route of the request whose body comes next. */
  private readonly paths = new Map<unknown, string>();

  constructor(private readonly log: ServerLog) {}

  read(entry: LogEntry): void {
    const { log } = this;
    const { line } = entry;
    const fields = readForkLine(entry.text);
    if (fields === undefined) {
      log.damaged(line, 'it is cut off');
      return;
    }
    const id = asCount(fields.id_task);
    const chunk = asString(fields.to_send);
    if (!entry.text.startsWith('VERB')) log.warnings.read(entry, id);
    if (fields.msg === 'build info')
      log.restart(`b${asCount(fields.build) ?? ''}-${asString(fields.commit) ?? ''}`, line);
    if (log.tasks.server.flavor !== 'fork') log.describe({ flavor: 'fork' });
    if (chunk !== undefined) log.traffic.chunk(chunk, line);
    else if (fields.msg === 'request') this.readRequest(fields, line);
    else if (id !== undefined) this.readTask(id, fields, { ...entry, slot: asCount(fields.id_slot) });
    else if (fields.msg === 'next token') log.damaged(line, 'it is not a whole token line');
    else if (/^\s?ERR /.test(entry.text))
      log.traffic.failures.addPasted({ message: String(fields.msg) }, line);
  }

  private readRequest({ tid, path, request, response }: JsonObject, line: number): void {
    if (typeof path === 'string') this.paths.set(tid, path);
    if (typeof request !== 'string') return;
    this.log.traffic.exchange(this.paths.get(tid), request, asString(response), line);
    this.paths.delete(tid);
  }

  private readTask(id: number, fields: JsonObject, entry: LogEntry): void {
    const { log } = this;
    const { line } = entry;
    const [prompt, error] = [asString(fields.prompt_tokens), asString(fields.error)];
    if (fields.msg === 'next token') {
      const [count, token] = [asCount(fields.n_decoded), asCount(fields.token)];
      if (count === undefined || token === undefined) log.damaged(line, 'it is not a whole token line');
      else {
        const task = log.task(id, entry);
        log.token(task, count, token, asString(fields.token_text), entry);
        if (fields.has_next_token === false) task.release(line);
      }
    } else if (fields.msg === 'slot is processing task') {
      const task = log.fresh(id, entry);
      task.at.launch = line;
      log.claimParameters(task);
      log.parameters.clear();
    } else if (fields.msg === 'slot released') {
      const task = log.tasks.find(id);
      // The 2025 build says nothing of a client that leaves: the slot just ends before its last token.
      if (task?.at.token !== undefined && task.at.release === undefined && task.error === undefined)
        task.cancelled = true;
      task?.release(line);
      log.traffic.settle(line);
    } else if (prompt !== undefined) log.task(id, entry).add({ type: 'prompt', text: prompt });
    // Before `task error` it may log the same error in other words.
    else if (error !== undefined && !String(fields.msg).endsWith('releasing slot')) {
      log.parameters.clear();
      log.traffic.failures.add(error, line, undefined, log.task(id, entry));
    }
  }
}
