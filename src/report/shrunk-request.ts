/** A shrunk request in a report. Unlike a small report's placeholders, all the text that is left in it becomes public. */
import { asObject, isObject, parseJson } from '../base/json';
import type { AnalysedTurn } from '../turn/types';
import { CONVERSATION_FIELDS, type ExportOptions, exportRequest } from './export-request';
import { NOTHING_OMITTED } from './omission/omission';
import type { Redactor } from './redaction/redactor';
import type { Secret } from './redaction/secret';

/** No more is exported than the preview can show, and a person will read. */
const LONGEST = 4000;
const STRUCTURE = ['role', 'type', 'id', 'call_id', 'tool_call_id', 'tool_use_id'];
const MEDIA = /;base64,|"base64"|"input_audio"|"images"|"multimodal_data"/;

function textsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(textsIn);
  if (!isObject(value)) return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
  return Object.entries(value).flatMap(([key, inner]) => {
    // A call's values may have any name.
    if (isObject(inner) && (key === 'input' || key === 'arguments')) return [JSON.stringify(inner)];
    return STRUCTURE.includes(key) ? [] : textsIn(inner);
  });
}

export function conversationText(body: string): string {
  const request = asObject(parseJson(body)) ?? {};
  return CONVERSATION_FIELDS.flatMap((field) => textsIn(request[field])).join('\n');
}

/** Images and token IDs can be neither redacted nor previewed. */
export function isFitToPublish(body: string): boolean {
  const hasIds = [asObject(parseJson(body))?.prompt].flat(2).some((part) => typeof part === 'number');
  return !hasIds && !MEDIA.test(body) && conversationText(body).length <= LONGEST;
}

/** Cutting words may leave part of a passphrase or a name. Those are the words that the request has nowhere else. */
export function remainsOf(secrets: readonly Secret[], original: string, shrunk: string): Secret[] {
  const [before, after] = [conversationText(original), conversationText(shrunk)];
  return secrets
    .filter(({ text }) => /\s/.test(text) && before.includes(text) && !after.includes(text))
    .flatMap(({ text }) => {
      const elsewhere = before.replaceAll(text, ' ');
      const words = text.split(/\s+/).filter((word) => word.length > 2 && after.includes(word));
      return words
        .filter((word) => !elsewhere.includes(word))
        .map((word) => ({ kind: 'custom', text: word }) as const);
    });
}

/** The turn as far as `reproducingRequest` reads it. The turn's seed was drawn for another prompt, so it is not added. */
export function exportShrunk(
  turn: AnalysedTurn,
  body: string,
  redactor: Redactor,
  options: ExportOptions,
): Pick<AnalysedTurn, 'request' | 'settings'> {
  const shrunk = { ...turn, request: turn.request && { ...turn.request, body } };
  return {
    request: exportRequest(shrunk, redactor, { ...options, omission: NOTHING_OMITTED }),
    settings: {},
  };
}
