/** What a proxy and the windows that watch it say to each other. */
import * as v from 'valibot';
import { count, flagOrFalse, jsonObject, list, optional, text, withDefault } from '../../trace/fields';
import { FIX_SCHEMA } from '../../trace/fix';

export const CONTROL_PREFIX = '/__tokenscope/';
export const PROXY_NAME = 'tokenscope-proxy';

const STATUS = v.object({
  /** Without any login or query. */
  upstream: text,
  out: text,
  pid: count,
  port: count,
  activeTurns: withDefault(count, 0),
  paused: flagOrFalse,
  /** The fields that it sets in each request; absent if there are none. */
  set: optional(jsonObject),
  fixes: list(FIX_SCHEMA),
  /** Why the latest turn could not be recorded. */
  problem: withDefault(v.nullable(text), null),
});

const EVENT = v.variant('type', [
  // A request that makes the server generate has arrived, whether or not it will be recorded.
  v.object({ type: v.literal('request') }),
  // The proxy was paused, resumed or told to change requests in another way.
  v.object({ type: v.literal('status') }),
  v.object({ type: v.picklist(['turn-started', 'turn-ended']), file: text }),
  v.object({ type: v.literal('problem'), message: text }),
]);

export type ProxyStatus = v.InferOutput<typeof STATUS>;
export type ProxyEvent = v.InferOutput<typeof EVENT>;

export function readStatus(value: unknown): ProxyStatus | null {
  const isProxy = v.is(v.object({ name: v.literal(PROXY_NAME) }), value);
  return (isProxy && v.parse(optional(STATUS), value)) || null;
}

export function readEvent(value: unknown): ProxyEvent | undefined {
  return v.parse(optional(EVENT), value);
}
