/** The doctor's result as it is saved. Only `fix` can hold text of the user's request, such as a tool's name. */
import * as v from 'valibot';
import { text } from './fields';
import { FIX_SCHEMA } from './fix';

const status = v.picklist(['passed', 'fault', 'not-checked']);

export const SET_UP_CHECK = v.object({
  /** ISO 8601. */
  started: v.pipe(text, v.isoTimestamp()),
  summary: text,
  server: v.object({
    name: v.optional(text),
    build: v.optional(text),
    model: v.optional(text),
    format: v.optional(text),
  }),
  checks: v.array(
    v.object({
      ...{ id: text, title: text, status, detail: text },
      /** The ID of the check whose fault explains this one. */
      sameCauseAs: v.nullable(text),
      /** What it came to under the fix, if it was run again. */
      withFix: v.nullable(status),
    }),
  ),
  advice: v.array(text),
  fix: v.nullable(FIX_SCHEMA),
  /** What the fix does, or why there is none. Empty with no fault. */
  fixSummary: text,
});

export type SetUpCheck = v.InferOutput<typeof SET_UP_CHECK>;
