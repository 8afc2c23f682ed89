/** How a window finds, watches and stops the proxy on a loopback port. */
import { createParser } from 'eventsource-parser';
import { askJson, openRequest, type Upstream } from '../../backends/client';
import { type JsonObject, parseJson } from '../../base/json';
import type { Fix } from '../../trace/fix';
import type { Decision } from '../../trace/guard-records';
import {
  CONTROL_PREFIX,
  type GuardSetting,
  readEvent,
  readStatus,
  type ProxyEvent,
  type ProxyStatus,
} from './protocol';

export type { ProxyEvent, ProxyStatus };

const PATIENCE_MS = 5000;

export function proxyAt(port: number): Upstream {
  return { url: `http://127.0.0.1:${port}` };
}

function ask(port: number, route: string, body?: string): Promise<unknown> {
  return askJson(proxyAt(port), CONTROL_PREFIX + route, AbortSignal.timeout(PATIENCE_MS), body);
}

/** Null if no Tokenscope proxy answers there. */
export function proxyStatus(port: number): Promise<ProxyStatus | null> {
  return ask(port, 'status').then(readStatus, () => null);
}

/** Settles when the port is free and every turn is closed. Does nothing if no proxy is there. */
export async function stopProxy(port: number): Promise<void> {
  if ((await proxyStatus(port)) !== null) await ask(port, 'stop', '');
}

/** While paused, the proxy records nothing, and changes only what its fields and fixes say. */
export async function pauseProxy(port: number, paused: boolean): Promise<void> {
  await ask(port, paused ? 'pause' : 'resume', '');
}

/** Replaces the fields that the proxy sets in each request; `{}` undoes it. */
export async function setProxyFields(port: number, set: JsonObject): Promise<void> {
  await ask(port, 'set', JSON.stringify(set));
}

/** Replaces the fixes that the proxy applies. */
export async function setProxyFixes(port: number, fixes: readonly Fix[]): Promise<void> {
  await ask(port, 'fixes', JSON.stringify(fixes));
}

export async function setProxyGuard(port: number, setting: GuardSetting): Promise<void> {
  await ask(port, 'guard', JSON.stringify(setting));
}

/** Answers the breakpoint at which this turn waits. */
export async function decideTurn(port: number, file: string, decision: Decision): Promise<void> {
  await ask(port, 'decide', JSON.stringify({ file, decision }));
}

/** For a window. It keeps the proxy from its idle exit. Gives a function that ends the watch, without calling `onClose`. */
export function watchProxy(
  port: number,
  onEvent: (event: ProxyEvent) => void,
  onClose: () => void,
): () => void {
  let watching = true;
  const parser = createParser({
    onEvent: ({ data }) => {
      const event = readEvent(parseJson(data));
      if (watching && event !== undefined) onEvent(event);
    },
  });
  const request = openRequest(proxyAt(port), { method: 'GET', target: `${CONTROL_PREFIX}events?window` });
  const close = (): void => {
    if (watching) onClose();
    watching = false;
  };
  request.on('response', (reply) =>
    reply
      .setEncoding('utf8')
      .on('data', (chunk: string) => parser.feed(chunk))
      .on('close', close),
  );
  request.on('error', close).end();
  return () => {
    watching = false;
    request.destroy();
  };
}
