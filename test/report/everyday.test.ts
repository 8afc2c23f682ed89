import { describe, expect, test } from 'vitest';
import { END, requestRecord, toolOf } from '../support/turns';
import { analysisOf, kimiSteps, reportOf, streamedTurn, vocabulary } from './harness';

const LINES = ['MIIEow9IBAAKCAQEAq7Zk', 'Xc81LmQp0RtYvB3nHs5Wd', 'Jf2Ua6Ke9TgN4oPz7ViCy'].map((line) =>
  line.repeat(3),
);
const BEGIN = '-----BEGIN RSA PRIVATE KEY-----';
const CLOSE = '-----END RSA PRIVATE KEY-----';

const turnWith = (content, records = [], more = {}) =>
  analysisOf([
    requestRecord({ messages: [{ role: 'user', content }], ...more }),
    ...records,
    {
      type: 'text',
      text: `<tool_call>\n${JSON.stringify({ name: 'run', arguments: { command: '.git status', content } })}\n</tool_call>`,
    },
    END,
  ]);
const everything = ({ files, forms }) =>
  [...files.map(({ text }) => text), ...forms.map(({ url }) => decodeURIComponent(url))].join('\n');
const contentOf = (report) => JSON.parse(report.file['request.json']).messages[0].content;

describe('a secret in its everyday form is gone', () => {
  test.each([
    ['DB_PASSWORD=zq(7&wv;Lx9k\nPORT=1', 'Lx9k'],
    ['export PGPASSWORD=zqwvlx', 'zqwvlx'],
    ['db:\n  password: zqwvlxhorse\n', 'zqwvlx'],
    ['db:\n  pass: "zq wv lx horse"\n', 'lx horse'],
    ['password: str = "zqwv7lx"', 'zqwv7'],
    ['config["password"] = "zqwv7lx"', 'zqwv7'],
    ["SECRET_KEY = 'django-insecure-#k2$(zqwv7lx!'", 'zqwv7'],
    ['JWT_SECRET=zqwvlxhorse', 'zqwvlx'],
    ['Server=db;Uid=sa;Pwd=zqwv7lx;', 'zqwv7'],
    ['mongodb+srv://app:zqwv7lx@c0.example.org/x', 'zqwv7'],
    ['redis://:zqwv7lx@cache:6379', 'zqwv7'],
    ['curl -H "X-Api-Key: zqwv7lx0abcd" x', 'zqwv7'],
    ['curl -H "Cookie: a=bcdefghij; sid=zqwv7lx0abcd" x', 'zqwv7'],
    ['https://example.org/a?key=zqwv7lx0abcd&b=1', 'zqwv7'],
    ['{"auths":{"r":{"auth":"enF3djdseDp6cXd2Nw=="}}}', 'enF3djds'],
    ['<parameter=password>\nzqwv7lx\n</parameter>', 'zqwv7'],
    ['<parameter name="api_key">zqwv7lx0abcd</parameter>', 'zqwv7'],
    ['<arg_key>password</arg_key>\n<arg_value>zqwv7lx</arg_value>', 'zqwv7'],
    ['<password>zqwv7lx</password>', 'zqwv7'],
    ['machine example.org login me password zqwv7lx', 'zqwv7'],
    ["CREATE USER a IDENTIFIED BY 'zqwv7lx';", 'zqwv7'],
    ['пароль: zqwv7lx', 'zqwv7'],
    [`${BEGIN}\n${LINES[0]}\n${LINES[1].slice(0, 30)}... (cut)`, 'Xc81Lm'],
    [`${LINES[1]}\n${LINES[2]}\nQz7w==\n${CLOSE}`, /Xc81Lm|Jf2Ua6|Qz7w/],
    [
      [BEGIN, ...LINES, 'Qz7w==', CLOSE].map((line, at) => `   ${at + 1}→${line}`).join('\n'),
      /Xc81Lm|Jf2Ua6|Qz7w/,
    ],
    ['Пишите иван.петров@почта.рф', 'петров'],
    ['josé.núñez@example.org', 'jos' + 'é'],
    ['/home/张伟/src 是张伟的', '张伟'],
    ['/home/дмитрий/a file:///home/%D0%B4%D0%BC%D0%B8%D1%82%D1%80%D0%B8%D0%B9/a', /дмитрий|%D0%BC/],
    ['C:\\Users\\Tomas Zqwvson\\Documents\\a.txt', /Zqwvson|Tomas/],
    ['c:\\users\\nzqwv\\a.txt', 'zqwv'],
    ['zqwv@lxbox:~/src$ ls', /zqwv|lxbox/],
    ['ssh -p 22 zqwv-prod uptime', 'zqwv'],
    ['DB_HOST=zqwv.corp', 'zqwv'],
    ['Cannot reach http://zqwv-box:8080', 'zqwv'],
    ['MKowalski on GPUBOX7', /kowalski|gpubox/i],
  ])('%s', async (text, secret) => {
    const analysis = turnWith(text);
    expect(everything(await reportOf(analysis, { redact: false, full: true }))).toMatch(secret);
    const report = await reportOf(analysis, { full: true });
    expect(everything(report)).not.toMatch(secret);
    expect(contentOf(report)).toContain('REDACTED_');
    expect(report.warnings.join()).not.toContain('recompute');
  });
});

test('source code and schemas get no placeholder', async () => {
  const code = `const user = { password: hashedPassword, token: response.data.token2 };
login(password=password, token=access_token); password = req.body.password
def f(password: bytes, token: Optional[str] = None): pass
password = getpass("Password: "); print("password: " + shown + "!")
if (password === other) token = getAccessTokenFromRequest;
password: z.string().min(8),
token = base64.b64encode(raw)
{ "password": "Enter your password" } password: plain,
curl -H "Authorization: Bearer YOUR_API_TOKEN" http://localhost:8080
Basic utf8-handling, npm_config_node_gyp_v2, const pwd = process.cwd();
if (pem.startsWith("${BEGIN}")) return parsePrivateKeyFromText(pem);`;
  const tools = [
    toolOf('run', { token: { type: 'string' }, password: { type: 'string', description: 'Password:' } }),
  ];
  expect((await reportOf(turnWith(code, [], { tools }), { full: true })).replacements).toEqual([]);
});

test('an everyday word as a password or a name leaves request and grammar valid', async () => {
  const grammar = {
    type: 'grammar',
    source: 'slots',
    lazy: false,
    triggers: [],
    text: 'root ::= run-max-kv | .*\nrun-max-kv ::= "/home/max"',
  };
  const report = await reportOf(
    turnWith('password="user" in /home/max, Math.max(1)', [grammar], { max_tokens: 9 }),
    { full: true },
  );
  expect(JSON.parse(report.file['request.json'])).toMatchObject({
    max_tokens: 9,
    messages: [{ role: 'user', content: 'password="REDACTED_PASSWORD_1" in /REDACTED_HOME_1, Math.max(1)' }],
  });
  expect(report.file['grammar.gbnf']).toContain('run-REDACTED-USER-1-kv ::= "/REDACTED_HOME_1"');
});

test('undoing a replacement brings back all of it, and nothing else', async () => {
  const report = await reportOf(turnWith('zqwv@example.org, /home/zqwv/a, zqwv'), {
    full: true,
    keep: ['zqwv@example.org', '/home/zqwv'],
  });
  expect(contentOf(report)).toBe('zqwv@example.org, /home/zqwv/a, REDACTED_USER_1');
});

test.each([
  ['a known password', 'password=zq7wv9lx4k', 'zq7wv9lx4k'],
  ['a key that stands nowhere else', 'hello', `ghp_${'aB3dE6gH9'.repeat(4)}`],
])('runners-up cannot spell %s', async (_, content, secret) => {
  const pieces = secret.match(/..?/g);
  const analysis = streamedTurn({
    request: { messages: [{ role: 'user', content }] },
    steps: kimiSteps(Array(30).fill(' so'), ['{}']),
    idOf: vocabulary().idOf,
    candidatesAt: (at) => [pieces[at - 3] ?? ' the', ' and'],
  });
  const trace = (await reportOf(analysis, { full: true })).file['turn.tokens.jsonl'];
  expect(pieces.filter((piece) => trace.includes(`"piece":"${piece}"`))).toEqual([]);
  expect(trace.match(/"piece":" and"/g).length).toBeGreaterThanOrEqual(30);
});

test('a password is gone where the output ends inside it', async () => {
  const analysis = streamedTurn({
    request: { messages: [{ role: 'user', content: 'password=zq7wv9lx4k' }] },
    steps: kimiSteps(['So'], ['{"command":"', 'login ', 'zq7w', 'v9lx']).slice(0, -3),
    idOf: vocabulary().idOf,
  });
  expect(everything(await reportOf(analysis, { full: true }))).not.toMatch(/zq7w|v9lx/);
});

test("the script keeps the request's route when its address has a query", async () => {
  const request = { ...requestRecord({ messages: [] }), path: '/v1/messages?beta=true&key=zqwv7lx0abcd' };
  const report = await reportOf(analysisOf([request, { type: 'text', text: 'Hi' }, END]));
  expect(report.file['reproduce.sh']).toContain('/v1/messages"');
  expect(everything(report)).not.toContain('zqwv7');
});

test('the secret library keeps no timings, which would pile up with each report', async () => {
  await reportOf(turnWith('hello'));
  expect(performance.getEntriesByType('mark').filter(({ name }) => name.startsWith('@core'))).toEqual([]);
});
