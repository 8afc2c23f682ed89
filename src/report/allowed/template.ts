/** A chat template keeps its logic and its markers. Its prose goes, since people put their own instructions there. */
import type { Gate } from './gate';
import { markupOf } from './markup';
import { isKnownWord, WORD } from './vocabulary';

const STRING = String.raw`"(?:[^"\\]|\\[^])*"|'(?:[^'\\]|\\[^])*'`;
const TAG = new RegExp(String.raw`(\{#[^]*?#\}|\{[{%](?:${STRING}|[^"'])*?[}%]\})`);
const IN_TAG = new RegExp(`${STRING}|${WORD.source}`, 'gu');
/** The name of a field or a role, as in `message['tool_calls']`. */
const FIELD = /^(["'])[a-z]+(?:_[a-z]+){0,2}\1$/;
/** The pattern for a tag takes quadratic time on a template that never closes one. */
const LONGEST = 50_000;

function allowedTag(tag: string, gate: Gate): string {
  return tag.replace(IN_TAG, (found) => {
    if (!/^["']/.test(found))
      return isKnownWord(found.toLowerCase()) || /^\d{1,2}$/.test(found) ? found : gate.numbered('x', found);
    return FIELD.test(found) && found.slice(1, -1).split('_').every(isKnownWord)
      ? found
      : markupOf(found, gate);
  });
}

export function allowedTemplate(template: string, gate: Gate): string | undefined {
  if (template.length > LONGEST) return undefined;
  const parts = template.split(TAG).map((part, at) => {
    if (at % 2 === 0) return markupOf(part, gate);
    return part.startsWith('{#') ? '' : allowedTag(part, gate);
  });
  return gate.redactor.text(parts.join(''));
}
