import { expect, test } from 'vitest';
import { findSecrets } from '../../src/report/redaction/find-secrets';
import { Redactor } from '../../src/report/redaction/redactor';
import { END, requestRecord, toolOf } from '../support/turns';
import { analysisOf, reportOf } from './harness';

async function redactorFor(text, known = {}, keep = []) {
  return new Redactor(await findSecrets([text], known), keep);
}

/** The text redacted as it is, inside a request, and inside a call's arguments in a request. */
async function redactions(text, known = {}, keep = []) {
  const once = JSON.stringify({ content: text, after: 1 });
  const twice = JSON.stringify({ arguments: once });
  const json = async (body) => JSON.parse((await redactorFor(body, known, keep)).json(body));
  return [
    (await redactorFor(text, known, keep)).text(text),
    (await json(once)).content,
    JSON.parse((await json(twice)).arguments).content,
  ];
}
const marked = (text) => text.replace(/(?:\/REDACTED_HOME|REDACTED_[A-Z_]+)_\d+/g, '§');

// What stands between ⟦ and ⟧ must go, and nothing else.
test.each([
  'DB_PASSWORD_PROD=⟦zq7wv9lx⟧\nPORT=1',
  'OPENAI_API_KEY_2=⟦zq7wv9lx4k⟧',
  'AZURE_DEVOPS_PAT=⟦zqwvlxkkrtbbnmpd⟧',
  'HASH_SALT=⟦pepperpot⟧',
  'ENCRYPTION_KEY=⟦VaultDoorOpenSesame⟧',
  'STRIPE_KEY: ⟦VaultDoorOpenSesame⟧',
  'const mapsKey = "⟦VaultDoorOpenSesame⟧";',
  '{"signingKey": "⟦blue horse, green door!⟧", "port": 1}',
  'DB_PASSWORD=⟦my dog has; 3 "fleas" (really)⟧\nPORT=1',
  'DB_PASSWORD=⟦p%40ss"w\\d7x⟧\nPORT=1',
  'DB_PASSWORD=⟦$ecr3t!x⟧ # production',
  'DB_PASSWORD=⟦zq7wv9lx⟧\r\nPORT=1',
  '    12\tsmtp_password: ⟦blue horse green door⟧\n    13\tport: 1',
  'config/app.ini:7:password = ⟦blue horse 7⟧',
  '+spring.datasource.password=⟦my.pass.word⟧',
  'PGPASSWORD=⟦zqwvlx⟧ psql -h db',
  'docker run -e MYSQL_ROOT_PASSWORD=⟦zq7&wv⟧ mysql',
  '      - REDIS_PASSWORD=⟦blue horse⟧\n      - A=1',
  'env:\n  - name: DB_PASSWORD\n    value: ⟦blue horse 7⟧\n  - name: A\n    value: b',
  '  7→  - name: API_TOKEN\n  8→    value: "⟦zq7wv9lx⟧"',
  '[{"name": "DB_PASSWORD", "value": "⟦zqwvlx⟧"}]',
  '{"value": "⟦zq7wv9lx⟧", "name": "DB_PASSWORD"}',
  '<add key="SmtpPassword" value="⟦zq wv⟧" />',
  '<property>\n <name>db.password</name>\n <value>⟦zq7wv9lx⟧</value>\n</property>',
  '<key>ApiSecret</key>\n<string>⟦zq7wv9lx⟧</string>',
  'variable "db_password" {\n  type    = string\n  default = "⟦zq7wv9lx⟧"\n}',
  'password: |\n  ⟦zq7wv9lx⟧\nport: 1',
  'api_keys:\n  - ⟦zq7wv9lx4k⟧\n  - ⟦a8b7c6d5e4⟧\nport: 1',
  "define('DB_PASSWORD', '⟦blue horse⟧');",
  'os.getenv("DB_PASSWORD", "⟦zqwvlx⟧")',
  'props.put("password", "⟦swordfish⟧");',
  "process.env.JWT_SECRET || '⟦keyboard cat⟧'",
  "ENV.fetch('SECRET_KEY_BASE') { '⟦zq7wv9lx⟧' }",
  "'password' => env('DB_PASSWORD', '⟦zq7wv9lx⟧'),",
  'ds.setPassword("⟦swordfish⟧");',
  'var dbPassword string = "⟦zq7wv9lx⟧"',
  'const API_KEY: &str = "⟦zq7wv9lx⟧";',
  'jwtKey := []byte("⟦zq7wv9lx⟧")',
  '#define WIFI_PASS "⟦blue horse⟧"',
  'password: ${DB_PASSWORD:-⟦zq7wv9lx⟧}',
  'ENV DB_PASSWORD ⟦blue horse⟧',
  'requirepass ⟦swordfish⟧',
  'app --db-password ⟦swordfish⟧ --port 1',
  'args: ["--api-key", "⟦zq7wv9lx⟧"]',
  'aws configure set aws_secret_access_key ⟦zq7wv9lx⟧',
  'Server=db;Password=⟦blue horse 7⟧;Encrypt=true',
  '| Admin password | ⟦zq7wv9lx⟧ |',
  'user,password,port\nme,⟦zq7wv9lx⟧,1\nyou,⟦swordfish⟧,2',
  'The password for staging is ⟦zq7wv9lx⟧.',
  'Authorization: Bearer ⟦zqwvlxkkrtbb⟧',
  'db.example.org:5432:shop:app:⟦zq wv7⟧',
  'machine example.org\n  login me\n  password ⟦swordfish⟧',
  '⟦https://hooks.slack.com/services/T01AB/B02CD/zq7wv9lx4kzq7wv9⟧',
  'https://discord.com/api/webhooks/⟦123456789012/zq7wv9lx4k-zq7wv9⟧',
  'postgres://app:⟦zq@7w#v⟧@db.example.org/shop',
  'app:⟦zq7wv9lx⟧@tcp(db:3306)/shop',
  '⟦/Users/anna.kowalski⟧/shop in -Users-⟦anna-kowalski⟧-shop and Users⟦annakowalski⟧shop',
  'projects/-Users-⟦anna-kowalski⟧-shop/a.jsonl',
  '- name: AUTH_TOKEN\n  value: >-\n    ⟦zq7wv9lx⟧',
  "secret = ENV['SKB'] || '⟦zq7wv9lx⟧'",
  'gh secret set DEPLOY_TOKEN --body "⟦zq7wv9lx⟧"',
  "ALTER ROLE shop PASSWORD '⟦blue horse⟧';",
  '+db.example.org:6432:*:app:⟦zq7wv9lx⟧',
  '{"Name": "/prod/db_password", "Type": "SecureString", "Value": "⟦zq7wv9lx⟧"}',
  'page.fill("#password", "⟦swordfish⟧")',
  'cd Users/⟦annak⟧/shop',
])('%j', async (form) => {
  const expected = form.replace(/⟦.*?⟧/g, '§');
  expect((await redactions(form.replace(/[⟦⟧]/g, ''))).map(marked)).toEqual([expected, expected, expected]);
});

test.each([
  'max_tokens: 4096\nprimary_key: order_id\nsort_key = "created_at"\ntoken_count=123456789',
  'keyboard: "qwerty123"\npassword_hint: "first pet"\nPASSWORD_FILE=/run/secrets/db',
  'PASS: checkout works\n--- PASS: TestCheckout (0.00s)\nPASS src/cart.test.ts\nPWD=/srv/app',
  'password: description of the field\napi_key (str): The key to use.',
  '"required": ["password", "username"], "token": {"type": "string"}',
  'password: ${{ secrets.DB_PASSWORD }}\ntoken = var.github_token\nsecret: !Ref Secret',
  '- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password\n- name: A\n  value: production',
  '<li key="item-1">, queryKey: "users", STORAGE_KEY = "todo-app-v1", eos_token = "</s>"',
  'fetch(url, { credentials: "include" }); getSecret("database"); t("password", "Password")',
  'Enter the password and press the key twice. The token expires soon, so pass --help.',
  'password VARCHAR(255) NOT NULL,\nself.password = password\nPassword string `json:"password"`',
  'DB_PASSWORD=\nPORT=5432\npassword:\nusername: admin',
  'try:\n    pass\nexcept KeyError:\n    pass  # nothing',
  '<input type="password" name="password" placeholder="Secret" />\n<label for="password">Password</label>',
  'if (event.key === "ArrowDown") next();\nimagePullSecrets:\n  - name: registry',
  'http://localhost:8080/a/@scope/b and btn-home-page-link',
])('%j stays', async (text) => {
  expect(await redactions(text)).toEqual([text, text, text]);
});

test('a distinctive value goes everywhere, and an ordinary one only where it is given', async () => {
  const [text] = await redactions(
    'A_PASSWORD=checkout\nB_PASSWORD=checkout2024!\ngit checkout checkout2024!',
  );
  expect(marked(text)).toBe('A_PASSWORD=§\nB_PASSWORD=§\ngit checkout §');
});

test("a request keeps its shape, whatever its secrets' values are", async () => {
  const words = ['description', 'content', 'assistant', 'function', 'checkout', 'command', 'properties'];
  const call = { name: 'deploy_it', arguments: '{"command":"git checkout","pin":482913,"zqwv":"zqwv"}' };
  const request = (content) => ({
    messages: [
      { role: 'assistant', tool_calls: [{ id: 'a', type: 'function', function: call }] },
      { role: 'tool', content },
    ],
    tools: [toolOf('deploy_it', { zqwv: { type: 'string', description: 'password: description of it' } })],
  });
  const content = `PASS: checkout works\n/home/zqwv\n${words.map((word) => `DB_PASSWORD=${word}`).join('\n')}`;
  const reply = JSON.stringify({ name: 'deploy_it', arguments: { command: '.git checkout -f' } });
  const report = await reportOf(
    analysisOf([
      requestRecord(request(content)),
      { type: 'text', text: `<tool_call>\n${reply}\n</tool_call>` },
      END,
    ]),
    { full: true },
  );
  const { messages, tools } = JSON.parse(marked(report.file['request.json']));
  expect(tools).toEqual(request('').tools);
  expect(messages[0].tool_calls[0]).toEqual({
    id: 'a',
    type: 'function',
    function: { name: 'deploy_it', arguments: '{"command":"git checkout","pin":"§","zqwv":"§"}' },
  });
  expect(messages[1]).toEqual({
    role: 'tool',
    content: `PASS: checkout works\n§${'\nDB_PASSWORD=§'.repeat(words.length)}`,
  });
  expect(report.issueText).toContain('.git checkout -f');
});

test("a user's pattern renames no key, and a key that is data is replaced", async () => {
  const body = '{"role":"user","content":"user content","files":{"/home/zqwv/a":1}}';
  const redactor = await redactorFor(body, { patterns: ['user|content'] });
  expect(marked(redactor.json(body))).toBe('{"role":"user","content":"§ §","files":{"§/a":1}}');
});

test.each(['^BUILD_TAG=.*$', 'BUILD_TAG=.*', '^.*TAG.*$'])('%s matches a line', async (pattern) => {
  const text = 'A=1\nBUILD_TAG=a "b"\nB=2\nBUILD_TAG=a "b"';
  const known = { patterns: [pattern] };
  expect((await redactions(text, known)).map(marked)).toEqual(Array(3).fill('A=1\n§\nB=2\n§'));
  const redactor = await redactorFor(text, known);
  redactor.text(text);
  expect([...redactor.replacements.values()]).toMatchObject([{ pattern, count: 2 }]);
});

test('a login in an address is a password, and its host is listed apart', async () => {
  const text = 'postgres://app:zq7wv9lx@db.shop.internal/a postgres://app:hunter@db.example.org';
  const redactor = await redactorFor(text);
  redactor.text(text);
  expect([...redactor.replacements.values()].map(({ kind, text }) => [kind, text])).toEqual([
    ['password', 'zq7wv9lx'],
    ['host', 'db.shop.internal'],
    ['password', 'hunter'],
  ]);
});

test('undoing a replacement exports no secret inside it or across it', async () => {
  const line = 'URL=postgres://app:zq7wv9lx@db.shop.internal';
  const undone = async (kept) => marked((await redactions(line, { texts: [kept] }, [kept]))[1]);
  expect(await undone(line)).toBe('URL=postgres://app:§@§');
  expect(await undone('app:zq7w')).toBe('URL=postgres://app:§@§');
});
