/** The proxy's own routes, and the state that they show. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { errorMessage, Failure } from '../../base/failure';
import { asObject, type JsonObject, parseJson } from '../../base/json';
import { readBody } from '../transport/request-body';
import { sendError, sendJson } from '../transport/agent';
import { CONTROL_PREFIX, PROXY_NAME, type ProxyEvent, type ProxyStatus } from './protocol';
import { isLocalProgram } from '../transport/guard';

export interface Controlled {
  describe(): Omit<ProxyStatus, 'paused' | 'problem'>;
  /** Settles when the port is free and every turn is closed. */
  drain(): Promise<void>;
  stop(): Promise<void>;
  setFields(set: JsonObject): void;
}

async function readFields(request: IncomingMessage): Promise<JsonObject> {
  const body = await readBody(request);
  const set = asObject(parseJson(body?.bytes.toString() ?? ''));
  if (set === undefined) throw new Failure('bad-input', 'The fields to set must be a JSON object.');
  return set;
}

export class Control {
  paused = false;
  private problem: string | null = null;
  /** Turns that began since the last problem. One of them ending shows that it is over. */
  private readonly sinceProblem = new Set<string>();
  private readonly watchers = new Set<ServerResponse>();

  constructor(private readonly proxy: Controlled) {}

  publish(event: ProxyEvent): void {
    if (event.type === 'problem') {
      this.problem = event.message;
      this.sinceProblem.clear();
    } else if (event.type === 'turn-started') this.sinceProblem.add(event.file);
    else if (event.type === 'turn-ended' && this.sinceProblem.delete(event.file)) this.problem = null;
    for (const watcher of this.watchers) watcher.write(`data: ${JSON.stringify(event)}\n\n`);
  }

  async handle(path: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!isLocalProgram(request)) {
      sendError(response, 403, 'permission_error', 'Only programs on this machine control the proxy.');
      return;
    }
    const route = `${request.method ?? ''} ${path.slice(CONTROL_PREFIX.length)}`;
    switch (route) {
      case 'GET events': {
        this.watch(response);
        return;
      }
      case 'POST stop':
        await this.proxy.drain();
        response.once('close', () => void this.proxy.stop());
        if (response.destroyed) return this.proxy.stop();
        break;
      case 'POST pause':
      case 'POST resume':
        this.paused = route === 'POST pause';
        break;
      case 'POST set':
        try {
          this.proxy.setFields(await readFields(request));
        } catch (error) {
          sendError(response, 400, 'invalid_request_error', errorMessage(error));
          return;
        }
        break;
      case 'GET status':
        break;
      default: {
        sendError(response, 404, 'not_found_error', 'The proxy has no such route.');
        return;
      }
    }
    const { paused, problem } = this;
    sendJson(response, 200, { name: PROXY_NAME, ...this.proxy.describe(), paused, problem });
  }

  private watch(response: ServerResponse): void {
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
    response.flushHeaders();
    this.watchers.add(response);
    response.on('close', () => this.watchers.delete(response));
  }
}
