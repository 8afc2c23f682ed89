/** Ways to damage a correct value. Each gives nothing for a value that it does not apply to. */
import { createHash } from 'node:crypto';

const FOREIGN = ['极', '的', '速度', 'п', 'の', '한', 'ก', 'م'];

/** A choice that depends only on the value, so that every run makes the same one. */
function pick(items, text) {
  return items[createHash('sha256').update(text).digest().readUInt32BE() % items.length];
}

/** One item left out, and two neighbours swapped, among the items from `from` up to `to`. */
function droppedAndSwapped(items, from, to, text) {
  const places = [...items.keys()].slice(from, to);
  const pairs = places.slice(0, -1).filter((at) => items[at] !== items[at + 1]);
  const at = pick(pairs, `swap ${text}`);
  return [
    ...(places.length > 0 ? [items.toSpliced(pick(places, text), 1)] : []),
    ...(pairs.length > 0 ? [items.toSpliced(at, 2, items[at + 1], items[at])] : []),
  ];
}

function miscopied(text) {
  const words = [...text.matchAll(/[A-Za-z]{4,}/g)];
  if (words.length === 0) return [];
  const { 0: word, index } = pick(words, text);
  const misspelt = droppedAndSwapped([...word], 1, -1, text).map(
    (letters) => text.slice(0, index) + letters.join('') + text.slice(index + word.length),
  );
  const indents = [...text.trimEnd().matchAll(/\n[ \t]/g)];
  const indent = pick(indents, text)?.index;
  const dedented = indent === undefined ? [] : [text.slice(0, indent + 1) + text.slice(indent + 2)];
  return [pick(misspelt, text), ...dedented];
}

const isOldText = ({ label }) => /(?:^|\.)old_?(?:str|string|text)$/i.test(label);

/** `make` gets a value's `text`, `role` and `label`, and `known`: whether the history holds each of its lines. */
export const DAMAGE = [
  {
    name: 'Another script at the start or end',
    rules: ['anomalous-prefix', 'anomalous-suffix'],
    goal: 0.95,
    make: ({ text, role }) =>
      ['command', 'path', 'url', 'identifier'].includes(role)
        ? [pick(FOREIGN, text) + text, text + pick(FOREIGN, `end ${text}`)]
        : [],
  },
  {
    name: 'A dot before an absolute path',
    rules: ['anomalous-prefix'],
    goal: 0.98,
    make: ({ text, role }) => (role === 'path' && /^\/\w/.test(text) ? [`.${text}`] : []),
  },
  {
    name: 'A folder dropped or swapped in a known path',
    rules: ['altered-copy'],
    goal: 0.9,
    make: ({ text, role, known }) =>
      role === 'path' && known
        ? droppedAndSwapped(text.replace(/\/$/, '').split('/'), 1, -1, text).map((parts) => parts.join('/'))
        : [],
  },
  {
    name: 'A character dropped or swapped in a known ID',
    rules: ['altered-copy'],
    goal: 0.9,
    make: ({ text, label, known }) =>
      /(?:^|[_.])id$|Id$/.test(label) && known && text.length >= 6
        ? droppedAndSwapped([...text], 0, text.length, text).map((characters) => characters.join(''))
        : [],
  },
  {
    name: 'Text to replace, or a command, escaped twice',
    rules: ['double-encoded'],
    goal: 0.95,
    make: (value) =>
      isOldText(value) || value.role === 'command' ? [JSON.stringify(value.text).slice(1, -1)] : [],
  },
  {
    name: 'Text to replace that nearly matches the file',
    rules: ['altered-copy'],
    goal: 0.9,
    make: (value) =>
      isOldText(value) && value.known && value.text.length >= 20 ? miscopied(value.text) : [],
  },
];
