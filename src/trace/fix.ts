/** A fix is a list of the exchange's hooks. It is data, and can run no code. */
import * as v from 'valibot';
import { count, jsonObject, text } from './fields';

export const HOOK_SCHEMA = v.variant('hook', [
  // Asks the chat route in place of one that shows no tokens.
  v.object({ hook: v.literal('translate') }),
  // Request fields, under llama-server's names. They replace the agent's, unless `unlessSent`.
  v.object({ hook: v.literal('set'), fields: jsonObject, unlessSent: v.optional(v.boolean()) }),
  // Raises a lower limit of the agent's to this. `overServer`: a request with none gets it too, in place of the server's.
  v.object({ hook: v.literal('raise-limit'), tokens: count, overServer: v.optional(v.boolean()) }),
  // Gives each system message but the first to the user, in its place.
  v.object({ hook: v.literal('system-as-user') }),
  // Takes these keywords out of one tool's schema, or out of all.
  v.object({ hook: v.literal('drop-keywords'), keywords: v.array(text), tool: v.optional(text) }),
  // Leaves these tools out of the request. One with no name goes by its type.
  v.object({ hook: v.literal('drop-tools'), tools: v.array(text) }),
  // Leaves these fields out of the request.
  v.object({ hook: v.literal('drop-fields'), fields: v.array(text) }),
  // Makes one message of those of one speaker in a row, and a system message of a first developer message.
  v.object({ hook: v.literal('join-messages') }),
  // Gives each earlier call an ID of nine letters and digits.
  v.object({ hook: v.literal('plain-call-ids') }),
  // Gives `{}` to each earlier call whose arguments are not a JSON object.
  v.object({ hook: v.literal('empty-broken-arguments') }),
  // Writes earlier calls into their messages' text, for a template that leaves them out.
  v.object({ hook: v.literal('write-calls'), dialect: text }),
  // Writes the tools into the system message, for a template that leaves them out or a server that refuses them.
  v.object({ hook: v.literal('write-tools'), dialect: text }),
  // Gives the results of calls as the user's messages, with words that say what they are.
  v.object({ hook: v.literal('write-results') }),
  // Writes the whole conversation into one message, for a server that has no chat template. Each reply opens with `replyStart`.
  v.object({ hook: v.literal('write-prompt'), layout: text, replyStart: v.optional(text) }),
  // Adds these to the stop strings of a request with tools. The first is the marker that closes a call.
  v.object({ hook: v.literal('one-call'), stop: v.array(text) }),
  // The guard, for just the faults that these rules find.
  v.object({ hook: v.literal('guard'), rules: v.array(text) }),
]);

export const FIX_SCHEMA = v.object({
  format: v.literal('tokenscope-fix'),
  version: v.literal(1),
  /** The model that it was tried on, as its server names it. Another model's requests pass unchanged. */
  model: v.optional(text),
  hooks: v.array(HOOK_SCHEMA),
});

/** A file for the server that makes a fix needless. No fix holds one, since a template is a program. */
export const MENDED_TEMPLATE = v.object({ form: v.picklist(['jinja', 'modelfile']), text });

export type MendedTemplate = v.InferOutput<typeof MENDED_TEMPLATE>;
export type HookSpec = v.InferOutput<typeof HOOK_SCHEMA>;
export type Fix = v.InferOutput<typeof FIX_SCHEMA>;
