/** A shrunk request in a report. All the text that is left in it becomes public, so the preview shows the whole of it. */
import { asObject, asString, isObject, parseJson } from '../base/json';
import { CUT, editJson } from '../base/json-edit';
import type { AnalysedTurn, Finding } from '../turn/types';
import { CONTENT_FIELDS, CONVERSATION_FIELDS } from './allowed/request';
import { isSetting } from './allowed/settings';
import type { Filter } from './filter';
import type { Redactor } from './redaction/redactor';
import type { Secret } from './redaction/secret';

/** No more is exported than the preview can show, and a person will read. */
const LONGEST = 6000;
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

function conversationText(body: string): string {
  const request = asObject(parseJson(body)) ?? {};
  return CONVERSATION_FIELDS.flatMap((field) => textsIn(request[field])).join('\n');
}

/** Shrinking keeps every field, also those that only name the client or hold token IDs. */
function withListedFields(body: string): string {
  const names = Object.keys(asObject(parseJson(body)) ?? {});
  const others = names.filter((name) => !CONTENT_FIELDS.includes(name) && !isSetting(name));
  return editJson(body, Object.fromEntries(others.map((name) => [name, CUT])));
}

/** Images and token IDs can be neither redacted nor previewed. */
export function isFitToPublish(body: string): boolean {
  const hasIds = [asObject(parseJson(body))?.prompt].flat(2).some((part) => typeof part === 'number');
  return !hasIds && !MEDIA.test(body) && withListedFields(body).length <= LONGEST;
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

/** The latest shrink for this finding that came to its end. One that was stopped has no second run. */
export function savedShrink({ experiments }: AnalysedTurn, finding: Finding | undefined): string | undefined {
  return experiments.findLast(
    ({ kind, findingId, runs, request }) =>
      kind === 'shrink' && findingId === finding?.id && runs.length > 1 && isObject(parseJson(request ?? '')),
  )?.request;
}

export function exportShrunk(body: string, filter: Filter, redactor: Redactor): string {
  const model = asString(asObject(parseJson(body))?.model);
  return redactor.json(
    editJson(withListedFields(body), { model: model ? JSON.stringify(filter.model(model)) : CUT }),
  );
}
