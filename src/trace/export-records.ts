/** The records that an export holds in place of raw frames. */
import * as v from 'valibot';
import { CAUSES, DELTA_KINDS, GRAMMAR_SOURCES, SEVERITIES } from './choices';
import {
  count,
  flag,
  flagOrFalse,
  list,
  number,
  oneOf,
  optional,
  text,
  textOrEmpty,
  withDefault,
} from './fields';

export type { CAUSES, SEVERITIES };

/** One addition to the client's message. It belongs to the next `token` record. */
const delta = v.object({
  type: v.literal('delta'),
  kind: v.picklist(DELTA_KINDS),
  /** For `call`, the tool's name. */
  text: textOrEmpty,
  call: optional(count),
  id: optional(text),
});

/** The rest of what the frames said. */
const reply = v.object({
  type: v.literal('reply'),
  parsed: flagOrFalse,
  streamed: flagOrFalse,
  raw: flagOrFalse,
  postSampling: flagOrFalse,
  drafted: optional(flag),
  callsAsText: optional(flag),
  count: withDefault(count, 0),
  numbered: withDefault(flag, true),
  tokensPerSecond: optional(number),
  /** How many tokens of the prompt the server read, and how many there were if it could not read them all. */
  promptTokens: optional(count),
  neededTokens: optional(count),
  finishReason: optional(text),
  statedFinish: flagOrFalse,
  errors: list(text),
  garbage: list(text),
  breaches: list(v.object({ message: textOrEmpty, call: optional(count) })),
});

const ruleId = v.pipe(
  text,
  v.transform((id) => id.replace(/[^\w-]/g, '').slice(0, 60)),
);

const range = v.object({ start: count, end: count });

const finding = v.object({
  rule: withDefault(ruleId, ''),
  kind: optional(ruleId),
  severity: oneOf(SEVERITIES, 'note'),
  cause: oneOf(CAUSES, 'unknown'),
  proven: flagOrFalse,
  message: textOrEmpty,
  evidence: list(text),
  token: optional(count),
  range: optional(range),
  call: optional(count),
  tool: optional(text),
  argument: optional(text),
  emitted: optional(text),
  meant: optional(text),
  stray: optional(text),
  /** The position of its headline in the list. */
  under: optional(count),
  /** The rules found it in the report's own turn too, with the same cause. */
  recomputable: withDefault(flag, true),
});

const findings = v.object({
  type: v.literal('findings'),
  /** Where the reporter overrode the detected one, or the report may lack what showed it. */
  chosenDialect: optional(text),
  list: list(finding),
});

const place = v.object({ rulePath: list(text), expected: list(text), ranges: list(range) });

/** What the grammar said of the tokens, where the report cannot show that by a grammar of its own. */
const verdicts = v.object({
  type: v.literal('verdicts'),
  /** Each holds until the next. */
  states: list(
    v.object({
      from: count,
      state: oneOf(['waiting', 'active', 'complete', 'violated', 'none', 'unknown'], 'unknown'),
    }),
  ),
  /** `text` holds only the rules at the fault. */
  grammar: optional(v.object({ source: oneOf(GRAMMAR_SOURCES, 'log'), lazy: flagOrFalse, text })),
  tokens: list(
    v.object({
      index: count,
      /** For each of its candidates, the likeliest first. */
      masked: list(v.nullable(flag)),
      maskedMass: optional(number),
      place: optional(place),
      refusal: optional(
        v.object({ ...place.entries, rule: text, definition: text, onlyCharacter: optional(text) }),
      ),
    }),
  ),
});

export const EXPORT_SCHEMAS = [delta, reply, verdicts, findings];

export type DeltaRecord = v.InferOutput<typeof delta>;
export type ReplyRecord = v.InferOutput<typeof reply>;
export type VerdictsRecord = v.InferOutput<typeof verdicts>;
export type ExportedFinding = v.InferOutput<typeof finding>;
export type FindingsRecord = v.InferOutput<typeof findings>;
