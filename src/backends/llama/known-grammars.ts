/** The grammars that are known before a turn runs: the request's own, and those of earlier turns. */
import { createHash } from 'node:crypto';
import { asArray, asObject, asString, type JsonObject } from '../../base/json';
import type { GrammarRecord } from '../../trace/records';
import { readTriggers } from '../../apis/generation-settings';
import { GRAMMAR_FIELDS } from './slots';

const TEMPLATE_FIELDS = [
  'model',
  'chat_template_kwargs',
  'reasoning_format',
  'reasoning_effort',
  'add_generation_prompt',
  'continue_final_message',
  'parse_tool_calls',
];

/** Only a raw request can make its grammar lazy: in a chat the template's settings replace the request's. */
export function ownGrammar(request: JsonObject, raw: boolean): GrammarRecord | undefined {
  const text = asString(request.grammar);
  if (!text) return undefined;
  const lazy = raw && request.grammar_lazy === true;
  const triggers = lazy ? readTriggers(request.grammar_triggers) : [];
  return { type: 'grammar', source: 'request', text, lazy, triggers };
}

/** The same for two requests of which one server makes the same grammar. */
export function grammarKey(request: JsonObject): string {
  const prefilled = asObject(asArray(request.messages).at(-1))?.role === 'assistant';
  const fields = [...GRAMMAR_FIELDS, ...TEMPLATE_FIELDS].map((field) => request[field]);
  return createHash('sha256')
    .update(JSON.stringify([request.messages === undefined, prefilled, fields]))
    .digest('hex');
}
