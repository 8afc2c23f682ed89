import { expect, test } from 'vitest';
import { faultsOf, parsedCallTurn } from '../support/turns';

const said = (content) => ({ messages: [{ role: 'user', content }] });
const found = (tool, args, content) => faultsOf(parsedCallTurn(tool, args, said(content)));

test.each([
  [{ path: 'docs/第 3 章.md' }, '请打开docs/第3章.md文件', 'docs/第3章.md'],
  [{ path: 'docs/MyReport.pdf' }, 'Open docs/My Report.pdf', 'docs/My Report.pdf'],
  [{ path: 'src/componets/Button.tsx' }, 'Open src/components/Button.tsx.', 'src/components/Button.tsx'],
  [{ path: 'src/component/Button.tsx' }, 'Open src/components/Button.tsx.', 'src/components/Button.tsx'],
  [{ path: '/srv/app/src/hepler.ts' }, 'Open src/helper.ts', '/srv/app/src/helper.ts'],
  [
    { path: 'C:\\Users\\ann\\Docments\\a.txt' },
    'In C:\\Users\\ann\\Documents',
    'C:\\Users\\ann\\Documents\\a.txt',
  ],
  [{ path: 'gitignore' }, 'Show me .gitignore', '.gitignore'],
  [{ path: 'github/workflows/ci.yml' }, 'Open `.github/workflows/ci.yml`', '.github/workflows/ci.yml'],
  [{ path: 'lib/user-store.py' }, 'Open lib/user_store.py', 'lib/user_store.py'],
  [{ path: 'src/app.tsx' }, 'Open src/App.tsx', 'src/App.tsx'],
  [{ path: 'src/m\u0430in.rs' }, 'Open src/main.rs', 'src/main.rs'],
  [{ path: 'resume.pdf' }, 'Open résumé.pdf', 'résumé.pdf'],
  [{ url: 'https://exmaple.org/a' }, 'Get https://example.org/a', 'https://example.org/a'],
  [{ items: [{ sha: '9f2c41ab7e' }] }, 'Revert 9f2c14ab7e', '9f2c14ab7e'],
  [{ path: 'src/hepler.ts' }, 'Fix the error in src/helper.ts', 'src/helper.ts'],
  [{ path: 'src/component/a.ts' }, 'The component is in src/components/a.ts', 'src/components/a.ts'],
  [{ command: 'cat src/hepler.ts | wc' }, 'Count src/helper.ts', 'cat src/helper.ts | wc'],
  [{ command: 'cat "docs/第 3 章.md"' }, 'docs/第3章.md', 'cat "docs/第3章.md"'],
  [{ symbol: 'getUserProfle' }, 'Who calls getUserProfile?', 'getUserProfile'],
  [{ order_id: '4823977' }, 'Order 48213977', '48213977'],
  [
    { id: '3f2b8c1e-77aa-4c1d-9e0f-5a6b7c8d9e0f' },
    'Job 3f2b8c1e-77ab-4c1d-9e0f-5a6b7c8d9e0f',
    '3f2b8c1e-77ab-4c1d-9e0f-5a6b7c8d9e0f',
  ],
])('%j is an altered copy', (args, content, meant) => {
  expect(found('read', args, content)).toMatchObject([{ rule: 'altered-copy', meant }]);
});

test.each([
  ['read', { path: 'src/file2.ts' }, 'src/file1.ts'],
  ['read', { path: 'src/parser.test.ts' }, 'src/parser.ts'],
  ['read', { path: 'src/parser.tsx' }, 'src/parser.ts'],
  ['read', { path: 'src/header.ts' }, 'src/reader.ts'],
  ['read', { path: 'src/models.py' }, 'src/model.py'],
  ['read', { path: 'src/modal.ts' }, 'src/model.ts'],
  ['read', { path: 'src/decoder.ts' }, 'src/encoder.ts'],
  ['read', { path: 'locales/messages_es.json' }, 'locales/messages_en.json'],
  ['read', { path: 'logs/20240215.log' }, 'logs/20240115.log'],
  ['read', { path: '/srv/app/src/helper.ts' }, 'In /srv/app, open src/helper.ts'],
  ['read', { path: 'README.md' }, 'Open the readme.md'],
  ['read', { path: 'my_project' }, 'Open my project'],
  ['write_file', { path: 'src/user-store.ts' }, 'src/user_store.ts'],
  ['rename', { from: 'src/hepler.ts', to: 'src/helper.ts' }, 'Fix the name of src/hepler.ts'],
  ['bash', { command: 'mv src/hepler.ts src/helper.ts' }, 'Rename src/hepler.ts'],
  ['show', { sha: '9f2c14a' }, '9f2c14ab'],
  ['get', { order_id: '48213978' }, 'The order after 48213977'],
  ['get', { url: 'https://example.org/posts?page=3' }, 'https://example.org/posts?page=2'],
])('%s of %j is a name of its own', (tool, args, content) => {
  expect(found(tool, args, content)).toEqual([]);
});

test.each([
  ['ok', 0],
  ['Error: no such file src/hepler.ts', 1],
])('after an earlier call that got %j', (content, count) => {
  const call = { id: 'c0', function: { name: 'read', arguments: '{"path":"src/hepler.ts"}' } };
  const messages = [
    ...said('src/helper.ts').messages,
    { role: 'assistant', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'c0', content },
  ];
  expect(faultsOf(parsedCallTurn('read', { path: 'src/hepler.ts' }, { messages }))).toHaveLength(count);
});
