/** What a proxy and the windows that watch it say to each other. */
import * as v from 'valibot';
import { GAUGE } from '../../conversation/gauge';
import { count, flagOrFalse, jsonObject, list, oneOf, optional, text, withDefault } from '../../trace/fields';
import { FIX_SCHEMA } from '../../trace/fix';
import { DECISION_SCHEMA, GUARD_MODES, type GuardMode } from '../../trace/guard-records';
import type { AnalysisOptions } from '../../turn/options';

export const CONTROL_PREFIX = '/__tokenscope/';
export const PROXY_NAME = 'tokenscope-proxy';

const STATUS = v.object({
  /** Without any login or query. */
  upstream: text,
  out: text,
  /** For the proxy of a `tokenscope run`: the agent that it ends with. */
  agent: optional(text),
  pid: count,
  port: count,
  activeTurns: withDefault(count, 0),
  paused: flagOrFalse,
  /** The fields that it sets in each request; absent if there are none. */
  set: optional(jsonObject),
  fixes: list(FIX_SCHEMA),
  guard: oneOf(GUARD_MODES, 'off'),
  /** How many replies the guard has mended since the proxy started. */
  mends: withDefault(count, 0),
  /** The files of the turns that wait at a breakpoint. */
  breakpoints: list(text),
  /** Why the latest turn could not be recorded. */
  problem: withDefault(v.nullable(text), null),
});

const EVENT = v.variant('type', [
  // A request that makes the server generate has arrived, whether or not it will be recorded.
  v.object({ type: v.literal('request') }),
  // Something in the status has changed, apart from its turns and its problem.
  v.object({ type: v.literal('status') }),
  v.object({ type: v.picklist(['turn-started', 'turn-ended']), file: text }),
  v.object({ type: v.literal('problem'), message: text }),
  // Only for windows.
  v.object({ type: v.literal('gauge'), gauge: GAUGE }),
]);

const dismissal = v.object({
  rule: text,
  tool: v.optional(v.nullable(text)),
  argument: v.optional(v.nullable(text)),
});

/** The body of `POST guard`. With `analysis`, the guard reads turns as the window does. */
export const GUARD_SETTING = v.object({
  mode: v.picklist(GUARD_MODES),
  analysis: v.optional(
    v.object({
      dialect: v.optional(text),
      disabledRules: v.optional(v.array(text)),
      dismissed: v.optional(v.array(dismissal)),
    }),
  ),
});

/** The body of `POST decide`. */
export const BREAKPOINT_ANSWER = v.object({ file: text, decision: DECISION_SCHEMA });

export interface GuardSetting {
  mode: GuardMode;
  analysis?: AnalysisOptions;
}

export type ProxyStatus = v.InferOutput<typeof STATUS>;
export type ProxyEvent = v.InferOutput<typeof EVENT>;

export function readStatus(value: unknown): ProxyStatus | null {
  const isProxy = v.is(v.object({ name: v.literal(PROXY_NAME) }), value);
  return (isProxy && v.parse(optional(STATUS), value)) || null;
}

export function readEvent(value: unknown): ProxyEvent | undefined {
  return v.parse(optional(EVENT), value);
}
