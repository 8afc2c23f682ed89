/** The records of a turn that the guard watched. They stand between the first reply and `end`. */
import * as v from 'valibot';
import { isObject, parseJson } from '../base/json';
import { END_REASONS } from './choices';
import { count, flagOrFalse, jsonObject, list, number, oneOf, optional, text, textOrEmpty } from './fields';
import { HOOK_SCHEMA } from './fix';

/** The steps of the ladder, and then what only a person does. */
const MENDS = ['rewrite', 'deliver', 'go-on', 'ask-again', 'edit', 'refuse'] as const;

const message = v.object({
  reasoning: textOrEmpty,
  content: textOrEmpty,
  calls: list(v.object({ id: textOrEmpty, name: textOrEmpty, arguments: textOrEmpty })),
  finishReason: v.fallback(v.nullable(text), null),
});

export const GUARD_MODES = ['off', 'mend', 'ask'] as const;
export type GuardMode = (typeof GUARD_MODES)[number];

/** What a person says at a breakpoint. */
export const DECISION_SCHEMA = v.variant('action', [
  v.object({ action: v.picklist(['release', 'mend', 'refuse']) }),
  // Go on from the candidate with this place, from 0, at that token.
  v.object({ action: v.literal('candidate'), token: count, rank: count }),
  v.object({
    action: v.literal('edit'),
    call: count,
    arguments: v.pipe(
      text,
      v.check((json) => isObject(parseJson(json)), 'The arguments must be a JSON object.'),
    ),
  }),
]);
export type Decision = v.InferOutput<typeof DECISION_SCHEMA>;

export const GUARD_SCHEMAS = [
  // The first reply has ended in this way, and has a fault. The turn goes on.
  v.object({
    type: v.literal('held'),
    t: optional(number),
    reason: oneOf(END_REASONS, 'stopped'),
    message: optional(text),
  }),
  // One more request to the server.
  v.object({
    type: v.literal('attempt'),
    t: optional(number),
    how: oneOf(MENDS, 'ask-again'),
    /** How the request was rewritten. */
    hooks: optional(list(HOOK_SCHEMA)),
    /** What the model was told. */
    told: optional(text),
    /** The position that it went on from. */
    token: optional(count),
    /** What it wrote, and in how many tokens. */
    text: textOrEmpty,
    generated: optional(count),
    /** Why that was no mend. */
    problem: optional(text),
    /** The `response`, `frame` and `end` records of a whole reply. */
    records: list(jsonObject),
  }),
  // The turn waits for a person until then (ISO 8601). `offer` is the mend, if there is one.
  v.object({ type: v.literal('breakpoint'), until: text, offer: optional(message) }),
  v.object({
    type: v.literal('guard'),
    t: optional(number),
    outcome: oneOf(['passed', 'mended', 'unmended'], 'unmended'),
    how: optional(v.picklist(MENDS)),
    /** A person decided. */
    asked: flagOrFalse,
    /** What the agent got, where that is not the first reply. */
    delivered: optional(message),
  }),
];
