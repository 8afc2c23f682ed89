import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { terminalText } from '../../src/cli/terminal';
import { markdown } from '../../src/report/markdown';
import { type Blocks, code, either, line, list, listing, section, title } from '../../src/view/document';

const HOSTILE = '\x1b[2J\u202E<img src=x> [a](http://b.example|c) @d \\| **e**\n# f ``` g';

test.each([
  ['a sentence', HOSTILE],
  ['code', code(HOSTILE)],
])('outside text in %s stays text in every kind of block', (_, words) => {
  const everyKind: Blocks = [
    title(words),
    section(words, line(words), list([line(words)]), listing(code(HOSTILE))),
    { kind: 'box', label: 'Box', lines: [words, words] },
    { kind: 'table', look: 'sides', head: ['', 'A', 'B'], rows: [[words, words, 'last']] },
    {
      kind: 'cards',
      head: ['Run', 'Text', 'Result'],
      cards: [{ title: words, text: code(HOSTILE), result: 'last' }],
    },
  ];
  const text = terminalText(everyKind);
  expect([text.includes('\x1b'), text.includes('\u202E'), /^# f/m.test(text)]).toEqual([false, false, false]);
  const html = new MarkdownIt({ html: true, linkify: true }).render(markdown(everyKind));
  expect(html).not.toMatch(/<img|<a |<h1|<strong>e|\u202E/);
  expect(html.match(/<td>last<\/td>\n<\/tr>/g)).toHaveLength(2);
});

test('a table keeps its columns in a terminal, and gives a wide row a line for each cell', () => {
  const long = 'x'.repeat(60);
  const rows = [
    ['seed', code('1'), code('22')],
    ['stop', code(long), 'none'],
  ];
  expect(terminalText({ kind: 'table', look: 'sides', head: ['', 'A', 'B'], rows }).split('\n')).toEqual([
    '      A  B',
    'seed  1  22',
    'stop',
    `  A  ${long}`,
    '  B  none',
  ]);
});

test('text has no bars, no buttons and nothing that is meant for a page', () => {
  const blocks: Blocks = [
    either(line('drawn'), line('told', { kind: 'button', label: 'Press', press: 'x', appearance: 'link' })),
    {
      kind: 'table',
      look: 'rates',
      head: ['Run', '', 'Rate'],
      rows: [['A', { kind: 'bar', share: 1 }, '100%']],
    },
  ];
  expect(terminalText(blocks)).toBe('told\nRun  Rate\nA    100%');
  expect(markdown(blocks)).toBe('told\n\n| Run | Rate |\n| --- | --- |\n| A | 100% |');
});
