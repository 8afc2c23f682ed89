/** What the server is doing for the agent now. Plain data, which the proxy sends to its windows. */
import * as v from 'valibot';

/** `waiting`: nothing has come, and the server does not say why. `guarding`: the guard holds the reply. */
const PHASES = ['waiting', 'reading', 'thinking', 'answering', 'calling', 'guarding'] as const;
export type Phase = (typeof PHASES)[number];

const maybe = v.nullable(v.number());

const ACTIVITY = v.object({
  phase: v.picklist(PHASES),
  /** Since the request came. */
  seconds: v.number(),
  /** In tokens, without those from the cache. */
  reading: v.nullable(v.object({ done: v.number(), total: v.number(), secondsLeft: maybe })),
  /** Set once the server has been quiet for unusually long. It is not `isStalled` where it may be holding a call back. */
  silence: v.nullable(v.object({ seconds: v.number(), isStalled: v.boolean() })),
  /** Set where the agent's patience will end before the prompt is read, or is nearly over. */
  hangUp: v.nullable(v.object({ agent: v.nullable(v.string()), afterSeconds: v.number() })),
  /** How many other requests are open. */
  others: v.number(),
});

export const GAUGE = v.object({
  /** `null` between requests. */
  activity: v.nullable(ACTIVITY),
  /** Of the latest request that is no side request. */
  context: v.object({ size: maybe, used: maybe }),
  /** The latest request found no server, or lost it. */
  isDown: v.boolean(),
});

export type Activity = v.InferOutput<typeof ACTIVITY>;
export type Gauge = v.InferOutput<typeof GAUGE>;

export const IDLE: Gauge = { activity: null, context: { size: null, used: null }, isDown: false };
