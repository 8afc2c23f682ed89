import { expect, test } from 'vitest';
import { indexOf, perMessage } from '../../src/rules/values/attested/message-index';
import { faultsOf, parsedCallTurn } from '../support/turns';
import { history } from './histories';

const conversationOf = (...texts) => texts.map((text) => ({ kind: 'text', role: 'user', text }));
const meantIn = (request, path = 'src/hepler.ts') =>
  faultsOf(parsedCallTurn('read', { path }, request)).map(({ meant }) => meant);

test('a request is judged by its own messages, whatever was indexed before', () => {
  const listing = ['ls', {}, 'src/helper.ts'];
  expect(meantIn(history('Go', listing))).toEqual(['src/helper.ts']);
  expect(meantIn(history('Go'))).toEqual([]);
  expect(meantIn(history('Go', listing, ['ls', {}, 'src/hepler.ts']))).toEqual([]);
  expect(meantIn(history('Again', ['pwd', {}, '/'], listing))).toEqual(['src/helper.ts']);
});

test('a result in JSON attests the names at the start of its lines', () => {
  const request = history('Go', ['ls', {}, JSON.stringify({ output: 'a.md\nhelper.ts\nb.md' })]);
  expect(meantIn(request, 'hepler.ts')).toEqual(['helper.ts']);
});

test('a text is read once, even where the messages before it change', () => {
  const read = [];
  const lengthAt = perMessage(({ text }) => read.push(text) && text.length);
  for (const texts of [['10:00', 'task'], ['10:01', 'task', 'more'], ['task']])
    expect(texts.map((_, place) => lengthAt(conversationOf(...texts), place))).toEqual(
      texts.map((text) => text.length),
    );
  expect(read).toEqual(['10:00', 'task', '10:01', 'more']);
});

test('the texts of other conversations are let go', () => {
  const first = indexOf(conversationOf('first'));
  for (let count = 0; count < 13; count++) indexOf(conversationOf(`${count}${' '.repeat(2 ** 20)}`));
  const later = indexOf(conversationOf('other', 'first'));
  expect(later === first).toBe(false);
  expect([...later.placesOf('first')]).toEqual([1]);
});
