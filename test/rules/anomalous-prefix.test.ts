import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { END, parsedCallTurn, responseWith, toolOf } from '../support/turns';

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

test.each([
  [{ path: '.config/app.yml' }, said('Open config/app.yml.'), 'config/app.yml'],
  [{ path: '.tsconfig.json' }, said('Fix tsconfig.json'), 'tsconfig.json'],
  [{ path: '.docker-compose.yml' }, said('Fix docker-compose.yml'), 'docker-compose.yml'],
  [{ path: '.venv/bin/python' }, said('Use venv/bin/python'), 'venv/bin/python'],
  [{ path: '.src/main.py' }, said('It is in src/.'), 'src/main.py'],
  [{ path: './home/ann/a.txt' }, said('You are in /home/ann'), '/home/ann/a.txt'],
  [{ path: '..gitignore' }, undefined, '.gitignore'],
  [{ path: ':.env' }, undefined, '.env'],
  [{ path: '.C:\\work\\a.cs' }, undefined, 'C:\\work\\a.cs'],
  [{ path: '.文档/报告.md' }, said('请打开文档/报告.md'), '文档/报告.md'],
  [{ path: '.отчёт.txt' }, said('Открой отчёт.txt'), 'отчёт.txt'],
  [{ command: ['bash', '-lc', '.git status'] }, undefined, 'git status'],
  [{ argv: ['.ls', '.a'] }, undefined, 'ls'],
  [{ command: '.Get-ChildItem -Force' }, undefined, 'Get-ChildItem -Force'],
  [{ command: '$ npm test' }, undefined, 'npm test'],
  [{ command: '>dir' }, said('I typed\n>dir'), 'dir'],
  [{ command: '.scripts/build.sh' }, said('Run scripts/build.sh'), 'scripts/build.sh'],
  [{ city: '.Paris' }, said('Weather in Paris?'), 'Paris'],
])('%j has a stray start of another kind', (args, request, meant) => {
  expect(meantBy(args, request)).toEqual([meant]);
});

test.each([
  [{ path: '.config/app.yml' }, said('Move config/app.yml into .config')],
  [{ path: '.env' }, said('Read the env file.')],
  [{ path: '.lib/common.sh' }],
  [{ path: './home/index/page.tsx' }],
  [{ path: '.eslintrc.json' }, said('Update eslintrc.json')],
  [{ path: '.next/BUILD_ID' }, said("Why does import 'next/link' fail?")],
  [{ path: '.turbo' }, { messages: [{ role: 'tool', content: '{ "turbo": "2.0.1" }' }] }],
  [{ path: './src/a.ts' }, said('It is ${root}/src/a.ts')],
  [{ path: './docs' }, said('Look in the /docs folder.')],
  [{ path: './out' }, { messages: [{ role: 'tool', content: '/coverage\n/out\n' }] }],
  [{ path: '.cache' }, said('See lib/cache/index.ts')],
  [{ command: ['ls', '-c', '.hidden'] }],
  [{ name: "'s-Hertogenbosch" }, said("Go to 's-Hertogenbosch")],
  [{ title: '\u200fשלום' }],
])('%j is sound too', (args, request) => {
  expect(meantBy(args, request)).toEqual([]);
});

test('a start that recurs counts against a doubtful value, and is counted', () => {
  const earlier = (command) => ({
    id: command,
    function: { name: 'sh', arguments: JSON.stringify({ command }) },
  });
  const after = (...commands) => ({ messages: [{ role: 'assistant', tool_calls: commands.map(earlier) }] });
  expect(meantBy({ path: '.notes' }, after('./a.sh', '. b.sh', 'pwd'))).toEqual([]);
  expect(meantBy({ path: '.env' }, after('.ls', '.git log'))).toEqual([]);
  const { findings } = parsedCallTurn('tool', { path: '.notes' }, after('.ls', '.git log', 'pwd'));
  expect(findings[0].message).toBe('`path` starts with a stray `.` (3 of 4 calls in this conversation)');
});

test.each([
  ['.git checkout', true],
  ['.', false],
  ['.git', false],
  ['./build.sh --a', false],
])('a call cut off at %j has a stray start: %s', (command, stray) => {
  const call = { id: 'c', type: 'function', function: { name: 'sh', arguments: `{"command":"${command}` } };
  const { findings } = analyseRecords([
    { type: 'frame', json: responseWith({ tool_calls: [call] }, 'length') },
    END,
  ]);
  expect(findings.some(({ rule }) => rule === 'anomalous-prefix')).toBe(stray);
});

test.each([
  ['fork', [[1, 5]], 'unknown'],
  ['fork', [], 'model'],
  ['mainline', [[1, 5]], 'model'],
])('on %s with the bias %j, a stray favourite has the cause %s', (flavor, logit_bias, cause) => {
  const pieces = ['<tool_call>{"name":"sh","arguments":{"command":', '".', 'git log"}}</tool_call>'];
  const tokens = pieces.map((piece, id) => {
    const token = { id, piece, logprob: -0.1 };
    return { type: 'token', index: id, listed: true, origin: 'observed', ...token, candidates: [token] };
  });
  const { findings } = analyseRecords([
    { type: 'server', flavor },
    { type: 'settings', values: { logit_bias } },
    ...tokens,
    END,
  ]);
  expect(findings).toMatchObject([{ rule: 'anomalous-prefix', cause }]);
});
