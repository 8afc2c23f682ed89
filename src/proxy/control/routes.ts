/** The proxy's own routes, and the state that they show. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import * as v from 'valibot';
import { errorMessage, Failure } from '../../base/failure';
import { asObject, type JsonObject, parseJson } from '../../base/json';
import { type Gauge, IDLE } from '../../conversation/gauge';
import { checkedFix } from '../../hooks/fix-file';
import type { Fix } from '../../trace/fix';
import { readBody } from '../transport/request-body';
import { sendError, sendJson } from '../transport/agent';
import { Breakpoints } from './breakpoints';
import {
  BREAKPOINT_ANSWER,
  GUARD_SETTING,
  type GuardSetting,
  CONTROL_PREFIX,
  PROXY_NAME,
  type ProxyEvent,
  type ProxyStatus,
} from './protocol';
import { isLocalProgram } from '../transport/origins';

export interface Controlled {
  describe(): Omit<ProxyStatus, 'paused' | 'problem' | 'breakpoints'>;
  /** Settles when the port is free and every turn is closed. */
  drain(): Promise<void>;
  stop(): Promise<void>;
  setFields(set: JsonObject): void;
  setFixes(fixes: Fix[]): void;
  setGuard(setting: GuardSetting): void;
}

function fieldsIn(body: unknown): JsonObject {
  const set = asObject(body);
  if (set === undefined) throw new Failure('bad-input', 'The fields to set must be a JSON object.');
  return set;
}

function fixesIn(body: unknown): Fix[] {
  if (!Array.isArray(body)) throw new Failure('bad-input', 'The fixes must be a JSON list.');
  return body.map(checkedFix);
}

function checked<T>(schema: v.GenericSchema<unknown, T>, body: unknown): T {
  const result = v.safeParse(schema, body);
  if (result.success) return result.output;
  throw new Failure(
    'bad-input',
    `${v.getDotPath(result.issues[0]) ?? 'The body'}: ${result.issues[0].message}`,
  );
}

function send(watcher: ServerResponse, event: ProxyEvent): void {
  watcher.write(`data: ${JSON.stringify(event)}\n\n`);
}

export class ControlRoutes {
  readonly breakpoints = new Breakpoints(() => this.publish({ type: 'status' }));
  paused = false;
  private problem: string | null = null;
  /** Turns that began since the last problem. One of them ending shows that it is over. */
  private readonly sinceProblem = new Set<string>();
  private readonly watchers = new Set<ServerResponse>();
  private readonly windows = new Set<ServerResponse>();
  private gauge = IDLE;

  /** The routes that change the proxy's status, each given its request's body. */
  private readonly changes = new Map<string, (body: unknown) => void>([
    ['POST pause', () => (this.paused = true)],
    ['POST resume', () => (this.paused = false)],
    ['POST set', (body) => this.proxy.setFields(fieldsIn(body))],
    ['POST fixes', (body) => this.proxy.setFixes(fixesIn(body))],
    ['POST guard', (body) => this.proxy.setGuard(checked(GUARD_SETTING, body))],
    ['POST decide', (body) => this.breakpoints.answer(checked(BREAKPOINT_ANSWER, body))],
  ]);

  constructor(private readonly proxy: Controlled) {}

  publish(event: ProxyEvent): void {
    if (event.type === 'problem') {
      this.problem = event.message;
      this.sinceProblem.clear();
    } else if (event.type === 'turn-started') this.sinceProblem.add(event.file);
    else if (event.type === 'turn-ended' && this.sinceProblem.delete(event.file)) this.problem = null;
    for (const watcher of this.watchers) send(watcher, event);
  }

  showGauge(gauge: Gauge): void {
    this.gauge = gauge;
    for (const window of this.windows) send(window, { type: 'gauge', gauge });
  }

  async handle(path: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!isLocalProgram(request)) {
      sendError(response, 403, 'permission_error', 'Only programs on this machine control the proxy.');
      return;
    }
    const route = `${request.method ?? ''} ${path.slice(CONTROL_PREFIX.length)}`;
    const change = this.changes.get(route);
    if (route === 'GET events') {
      this.watch(request, response);
      return;
    }
    if (route === 'POST stop') {
      await this.proxy.drain();
      response.once('close', () => void this.proxy.stop());
      if (response.destroyed) return this.proxy.stop();
    } else if (change !== undefined) {
      try {
        change(parseJson((await readBody(request))?.bytes.toString() ?? ''));
      } catch (error) {
        sendError(response, 400, 'invalid_request_error', errorMessage(error));
        return;
      }
      this.publish({ type: 'status' });
    } else if (route !== 'GET status') {
      sendError(response, 404, 'not_found_error', 'The proxy has no such route.');
      return;
    }
    const { paused, problem } = this;
    sendJson(response, 200, {
      name: PROXY_NAME,
      ...this.proxy.describe(),
      paused,
      problem,
      breakpoints: this.breakpoints.files,
    });
  }

  private watch(request: IncomingMessage, response: ServerResponse): void {
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' });
    response.flushHeaders();
    this.watchers.add(response);
    response.on('close', () => this.watchers.delete(response));
    if (!request.url?.endsWith('?window')) return;
    // Only a window can answer a breakpoint.
    response.on('close', this.breakpoints.windowOpened());
    this.windows.add(response);
    response.on('close', () => this.windows.delete(response));
    if (this.gauge !== IDLE) send(response, { type: 'gauge', gauge: this.gauge });
  }
}
