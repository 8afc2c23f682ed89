import { expect, test } from 'vitest';
import { faultsOf, parsedCallTurn, textOf, toolOf } from '../support/turns';

const said = (content, extra = {}) => ({ messages: [{ role: 'user', content }], ...extra });
const units = said('', { tools: [toolOf('tool', { unit: { enum: ['celsius', 'in.'] } })] });

test.each([
  [{ filePath: 'notes/plan.md\n', content: 'a\n' }, undefined, 'notes/plan.md', '\\n'],
  [{ edits: [{ path: 'a.ts"}' }] }, undefined, 'a.ts', '\\"}'],
  [{ path: 'a.md.' }, said('Open a.md.'), 'a.md', '.'],
  [{ path: 'a.md\\n' }, undefined, 'a.md', '\\\\n'],
  [{ path: '报告.md。' }, undefined, '报告.md', '。'],
  [{ path: 'C:\\work\\a.cs ' }, undefined, 'C:\\work\\a.cs', ' '],
  [{ path: 'build.' }, said('Is build there?'), 'build', '.'],
  [{ url: 'https://example.org/a)' }, said('(see https://example.org/a)'), 'https://example.org/a', ')'],
  [{ user_id: 'u17,' }, undefined, 'u17', ','],
  [{ command: 'ls -la"' }, undefined, 'ls -la', '\\"'],
  [{ command: 'ls -la"}' }, undefined, 'ls -la', '\\"}'],
  [{ command: 'git status\u200b' }, undefined, 'git status', '\u200b'],
  [{ command: 'npm test.' }, said('Run `npm test`.'), 'npm test', '.'],
  [{ city: 'Paris\n' }, said('Weather in Paris?'), 'Paris', '\\n'],
  [{ unit: 'celsius,' }, units, 'celsius', ','],
])('%j has a stray end', (args, request, meant, marked) => {
  const turn = parsedCallTurn('tool', args, request);
  const headlines = faultsOf(turn).filter(({ under }) => under === null);
  expect(headlines).toMatchObject([{ rule: 'anomalous-suffix', meant }]);
  expect(textOf(turn, headlines[0].range)).toBe(marked);
});

test.each([
  [{ path: 'src/' }],
  [{ path: '../..' }],
  [{ path: 'src/.' }],
  [{ path: './...' }],
  [{ path: 'C:' }],
  [{ path: 'app/[id]' }],
  [{ path: 'Copy (2)' }],
  [{ path: 'odd,' }, said('Open "odd,"')],
  [{ url: 'https://en.wikipedia.org/wiki/C_(language)' }],
  [{ url: 'https://en.wikipedia.org/wiki/Apple_Inc.' }],
  [{ command: 'git add .' }],
  [{ command: 'ls\n' }],
  [{ command: 'cut -d,' }],
  [{ command: 'echo "it\'s"' }],
  [{ command: 'dir "C:\\a\\"' }],
  [{ command: "cat <<E\nit's\nE" }],
  [{ command: 'find . -exec rm {} \\;' }],
  [{ content: 'a,\n' }],
  [{ city: 'Washington D.C.' }, said('Washington D.C')],
  [{ unit: 'in.' }, units],
])('%j ends soundly', (args, request) => {
  expect(faultsOf(parsedCallTurn('tool', args, request))).toEqual([]);
});
