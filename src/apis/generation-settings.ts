/** Reads `__verbose.generation_settings` and a slot's settings, which have one shape. */
import { asArray, asBoolean, asCount, asObject, asString, isDefined, type JsonObject } from '../base/json';
import { TRIGGER_KINDS, type GrammarSource, type GrammarTrigger, type TraceRecord } from '../trace/records';

const RECORDED_ELSEWHERE = new Set(['grammar', 'grammar_lazy', 'grammar_triggers', 'prompt', 'next_token']);

function readTrigger(value: unknown): GrammarTrigger | undefined {
  const trigger = asObject(value);
  const kind = TRIGGER_KINDS[asCount(trigger?.type) ?? -1];
  const text = asString(trigger?.value);
  if (kind === undefined || text === undefined) return undefined;
  return { kind, value: text, token: asCount(trigger?.token) };
}

export function readTriggers(value: unknown): GrammarTrigger[] {
  const triggers = asArray(value).map(readTrigger).filter(isDefined);
  // The 2025 fork piles up the triggers of earlier requests.
  return [...new Map(triggers.map((trigger) => [`${trigger.kind} ${trigger.value}`, trigger])).values()];
}

/** `request`, as chat or raw, settles whether the grammar is lazy where the server, like the fork, does not say. */
export function generationSettingsRecords(
  settings: JsonObject,
  source: GrammarSource,
  request: JsonObject | undefined,
): TraceRecord[] {
  const values = Object.fromEntries(Object.entries(settings).filter(([key]) => !RECORDED_ELSEWHERE.has(key)));
  const records: TraceRecord[] = [{ type: 'settings', values }];
  const text = asString(settings.grammar);
  if (text === undefined) return records;

  const triggers = readTriggers(settings.grammar_triggers);
  const ownGrammar = asString(request?.grammar) === text;
  const callIsOptional =
    request === undefined || (asArray(request.tools).length > 0 && request.tool_choice !== 'required');
  // In a chat the template's settings replace the request's.
  const askedLazy = request?.grammar_lazy === true && request.messages === undefined;
  // The generic format has no triggers, so any that are listed are left from earlier requests.
  const hasTriggers = triggers.length > 0 && settings.chat_format !== 'Generic';
  const lazy = asBoolean(settings.grammar_lazy) ?? (ownGrammar ? askedLazy : hasTriggers && callIsOptional);
  const generationPrompt = ownGrammar ? undefined : asString(settings.generation_prompt);
  return [...records, { type: 'grammar', source, text, lazy, triggers, generationPrompt }];
}
