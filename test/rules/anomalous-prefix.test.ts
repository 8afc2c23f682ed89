import { expect, test } from 'vitest';
import { parsedCallTurn, toolOf } from '../support/turns';

const said = (content, extra = {}) => ({ messages: [{ role: 'user', content }], ...extra });
const meantBy = (args, request) =>
  parsedCallTurn('tool', args, request)
    .findings.filter((finding) => finding.rule === 'anomalous-prefix')
    .map((finding) => finding.meant);
const units = { tools: [toolOf('tool', { unit: { enum: ['celsius', '.net'] } })] };

test.each([
  [{ command: '.git checkout -f' }, undefined, 'git checkout -f'],
  [{ cmd: '\u200bdocker ps' }, undefined, 'docker ps'],
  [{ command: '>cargo build --release' }, undefined, 'cargo build --release'],
  [{ command: ['.ls', '.hidden'] }, undefined, 'ls'],
  [{ steps: [{ filePath: ':/srv/a.yml' }] }, undefined, '/srv/a.yml'],
  [{ paths: ["'a.md'"] }, said("Attach 'a.md'."), 'a.md'],
  [{ target: ',https://example.org/a' }, undefined, 'https://example.org/a'],
  [{ path: '.src/app.ts' }, said('Open src/app.ts.'), 'src/app.ts'],
  [{ path: './etc/hosts' }, said('Open /etc/hosts.'), '/etc/hosts'],
  [{ path: '.cache_v2' }, said('Is llmcache_v2 there?'), 'llmcache_v2'],
  [{ unit: '.celsius' }, said('', units), 'celsius'],
  [{ command: '.git status' }, said('You ran .git status, which is wrong.'), 'git status'],
])('%j has a stray start', (args, request, meant) => {
  expect(meantBy(args, request)).toEqual([meant]);
});

test.each([
  [{ command: './build.sh' }],
  [{ command: '. venv/bin/activate' }],
  [{ command: '.venv/bin/pytest -q' }],
  [{ command: '"/opt/my app/run" --help' }],
  [{ command: '> build.log' }],
  [{ path: '.gitignore' }, said('Show the gitignore file.')],
  [{ path: '.git' }, said('Is this a git folder?')],
  [{ path: './src/app.ts' }, said('Open src/app.ts.')],
  [{ path: '.turbo' }, said('Why is turbo slow?')],
  [{ path: '.cache_v2' }, said('Compare llmcache_v2 with .cache_v2.')],
  [{ pattern: '.*\\.ts' }],
  [{ selector: '.btn' }, said('Click btn.')],
  [{ old_string: '    return 0\n' }],
  [{ unit: '.net' }, said('', units)],
])('%j is sound', (args, request) => {
  expect(meantBy(args, request)).toEqual([]);
});

test('an earlier call, its error and a complaint excuse nothing', () => {
  const call = { id: 'c0', function: { name: 'tool', arguments: '{"path": ".cache_v2"}' } };
  const messages = [
    { role: 'user', content: 'Is llmcache_v2 there?' },
    { role: 'assistant', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'c0', content: 'missing: .cache_v2' },
    { role: 'user', content: 'Why .cache_v2 again?' },
  ];
  expect(meantBy({ path: '.cache_v2' }, { messages })).toEqual(['llmcache_v2']);
});
