/** Parsed JSON beside the text that it came from, since parsing drops repeated keys, reorders some and rounds numbers. */
import { asArray, asObject, parseJson } from '../../base/json';

export interface Source {
  text: string;
  value: unknown;
  /** The offset of `text` in its parent's. */
  start: number;
}

export function sourceOf(text: string): Source {
  return { text, value: parseJson(text), start: 0 };
}

/** The offset after the string whose opening quote is at `open`, unless the text ends first. */
export function stringEnd(text: string, open: number): number | undefined {
  for (let at = text.indexOf('"', open + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return undefined;
}

/** What stands between a valid container's own brackets, commas and colons. */
function parts(text: string): Omit<Source, 'value'>[] {
  const found: Omit<Source, 'value'>[] = [];
  let depth = 0;
  let from = 0;
  const cut = (to: number): void => {
    const part = text.slice(from, to).trimStart();
    if (part !== '') found.push({ text: part.trimEnd(), start: to - part.length });
    from = to + 1;
  };
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') at = (stringEnd(text, at) ?? text.length) - 1;
    else if (char === '{' || char === '[') from = depth++ === 0 ? at + 1 : from;
    else if (char === '}' || char === ']') {
      if (--depth === 0) cut(at);
    } else if (depth === 1 && (char === ',' || char === ':')) cut(at);
  }
  return found;
}

export function elements(source: Source | undefined): Source[] {
  const values = asArray(source?.value);
  if (source === undefined || values.length === 0) return [];
  return parts(source.text).map((part, index) => ({ ...part, value: values[index] }));
}

/** Of a repeated key, the last, as in parsing. `null` counts as absent. */
export function member(source: Source | undefined, key: string): Source | undefined {
  const value = asObject(source?.value)?.[key];
  if (source === undefined || value === undefined || value === null) return undefined;
  const all = parts(source.text);
  const part = all.findLast((_, at) => at % 2 === 1 && parseJson(all[at - 1]?.text ?? '') === key);
  return part && { ...part, value };
}
