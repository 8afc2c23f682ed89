/** What a proxy and the windows that watch it say to each other. */
import { asCount, asObject, asOneOf, asString, type JsonObject } from '../../base/json';

export const CONTROL_PREFIX = '/__tokenscope/';
export const PROXY_NAME = 'tokenscope-proxy';

export interface ProxyStatus {
  /** Without any login or query. */
  upstream: string;
  out: string;
  pid: number;
  port: number;
  activeTurns: number;
  paused: boolean;
  /** The fields that it sets in each request; absent if there are none. */
  set?: JsonObject;
  /** Why the latest turn could not be recorded. */
  problem: string | null;
}

export type ProxyEvent =
  /** A request that makes the server generate has arrived, whether or not it will be recorded. */
  | { type: 'request' }
  | { type: 'turn-started' | 'turn-ended'; file: string }
  | { type: 'problem'; message: string };

export function readStatus(value: unknown): ProxyStatus | null {
  const status = asObject(value);
  if (status?.name !== PROXY_NAME) return null;
  const [upstream, out] = [asString(status.upstream), asString(status.out)];
  const [pid, port] = [asCount(status.pid), asCount(status.port)];
  if (upstream === undefined || out === undefined || pid === undefined || port === undefined) return null;
  const activeTurns = asCount(status.activeTurns) ?? 0;
  const problem = asString(status.problem) ?? null;
  const set = asObject(status.set);
  return {
    upstream,
    out,
    pid,
    port,
    activeTurns,
    paused: status.paused === true,
    problem,
    ...(set && { set }),
  };
}

export function readEvent(value: unknown): ProxyEvent | undefined {
  const event = asObject(value);
  if (event?.type === 'request') return { type: 'request' };
  const [file, message] = [asString(event?.file), asString(event?.message)];
  if (event?.type === 'problem' && message !== undefined) return { type: 'problem', message };
  const type = asOneOf(event?.type, ['turn-started', 'turn-ended']);
  return type === undefined || file === undefined ? undefined : { type, file };
}
