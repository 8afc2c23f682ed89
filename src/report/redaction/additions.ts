/** What came of a text or a pattern that the user added. Green must mean that it is gone. */
import { formatList, plural } from '../../base/quote';
import { type EditResult, type TextEdit, withoutMargins } from '../../view/report-preview';
import type { Replacement } from './redactor';

interface Redacted {
  files: readonly { name: string; text: string }[];
  replacements: readonly Replacement[];
  patternCounts: readonly { pattern: string; count: number }[];
}

const warning = (message: string): EditResult => ({ level: 'warning', message });

function ofPattern(added: string, { patternCounts }: Redacted): EditResult {
  const count = patternCounts.find(({ pattern }) => pattern === added)?.count ?? 0;
  const result =
    count === 0
      ? 'The pattern matches nothing in this report.'
      : `The pattern is replaced in ${plural(count, 'place')}.`;
  if (withoutMargins(added) !== added)
    return warning(`${result} It starts or ends with a space, so it matches only where one stands.`);
  return { level: count === 0 ? 'warning' : 'pass', message: result };
}

function ofText(added: string, { files, replacements }: Redacted): EditResult {
  const word = withoutMargins(added);
  const count = replacements.find(({ text }) => text === word)?.count ?? 0;
  // The page is made from the trace, and its script holds most everyday words.
  const left = files
    .filter(({ name }) => !name.endsWith('.html'))
    .filter(({ text }) =>
      text
        .replace(/REDACTED[_-][\w-]+/g, '')
        .toLowerCase()
        .includes(word.toLowerCase()),
    )
    .map(({ name }) => name);
  const result =
    count === 0 ? 'The text is not replaced.' : `The text is replaced in ${plural(count, 'place')}.`;
  if (left.length > 0)
    return warning(
      `${result} It stays in ${formatList(left)}, as a name, a key or the report’s own wording.`,
    );
  if (count === 0) return warning('The text matches nothing in this report, or was already replaced.');
  if (word !== added) return warning(`${result} The spaces around it were dropped.`);
  return { level: 'pass', message: result };
}

export function outcomeOfAddition({ type, text }: TextEdit, report: Redacted): EditResult | undefined {
  if (type === 'addPattern') return ofPattern(text, report);
  return type === 'addText' ? ofText(text, report) : undefined;
}
