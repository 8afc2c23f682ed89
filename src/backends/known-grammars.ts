/** The grammars that are known before a turn runs: the request's own, and those of earlier turns. */
import { createHash } from 'node:crypto';
import { asArray, asObject, asString, type JsonObject } from '../base/json';
import type { GrammarRecord } from '../trace/records';
import { readTriggers } from '../apis/generation-settings';
import { GRAMMAR_FIELDS } from './slots';

const MAX_REMEMBERED = 64;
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
export function grammarKey(identity: string, request: JsonObject): string {
  const prefilled = asObject(asArray(request.messages).at(-1))?.role === 'assistant';
  const fields = [...GRAMMAR_FIELDS, ...TEMPLATE_FIELDS].map((field) => request[field]);
  return createHash('sha256')
    .update(JSON.stringify([identity, request.messages === undefined, prefilled, fields]))
    .digest('hex');
}

export class EarlierGrammars {
  private readonly byKey = new Map<string, GrammarRecord>();

  /** With the source that it had in its own turn. */
  recall(key: string): GrammarRecord | undefined {
    return this.byKey.get(key);
  }

  remember(key: string, grammar: GrammarRecord): void {
    this.byKey.delete(key);
    if (grammar.text !== '') this.byKey.set(key, grammar);
    const [oldest] = this.byKey.keys();
    if (oldest !== undefined && this.byKey.size > MAX_REMEMBERED) this.byKey.delete(oldest);
  }
}
