import { existsSync, readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { fixture } from '../support/files';
import { readRecording } from '../support/recordings';
import { commandsOf, recordsOf, response, rulesOf, skipsOf, turnsOf, user } from './helpers';

const ENDPOINTS = [
  'chat-stream.sse',
  'chat-whole.json',
  'messages.sse',
  'responses.sse',
  'completion.sse',
  'v1-completions.sse',
];
const REQUEST = { messages: [user('It\'s a `test`, "ok" \\ $HOME')], temperature: 0 };
const BODY = JSON.stringify(REQUEST);
const HEADERS = ['HTTP/1.1 200 OK', 'Keep-Alive: timeout=5, max=100', 'Transfer-Encoding: chunked', ''];
const METER =
  '  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current\n' +
  '                                 Dload  Upload   Total   Spent    Left  Speed\n' +
  '\r  0     0    0     0    0     0      0      0 --:--:-- --:--:-- --:--:--     0';
const METER_END = '\r100 12345    0 11.2k  100   512  1234k  54321  0:00:01  0:00:01 --:--:-- 1300k\n';

const head = (lines, prefix = '') => lines.map((line) => `${prefix}${line}\r\n`).join('');
const chunks = (parts) =>
  `${parts.map((part) => `${Buffer.byteLength(part).toString(16)}\r\n${part}\r\n`).join('')}0\r\n\r\n`;
const events = (body) => body.split(/(?<=\n\n)/);
const post = head(['POST /v1/chat/completions HTTP/1.1', 'Host: localhost', '']) + BODY;
const singleQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const socat = (way, text) =>
  `${way} 2026/01/01 10:00:00.000123456  length=${text.length} from=0 to=9\n` +
  text.replaceAll('\\', '\\\\').replaceAll('\r', '\\r');
const packet = (text) =>
  `10:00:00.000001 IP 127.0.0.1.8080 > 127.0.0.1.5000: Flags [P.], seq 1:9, ack 1, win 512, length ${text.length}\nE..4..@.@.{....\n.....${text.replaceAll('\r', '')}\n`;

/** Each gives the saved text, and says whether that has the status and the request. */
const WAYS = {
  '-i': [(body) => head(HEADERS) + body, 200, false],
  '-i after 100 Continue': [(body) => head(['HTTP/1.1 100 Continue', '', ...HEADERS]) + body, 200, false],
  '-v': [
    (body) =>
      `*   Trying 127.0.0.1:8080...\n${head(['POST /v1 HTTP/1.1', 'Accept: */*', ''], '> ')}} [512 bytes data]\n` +
      `${head(HEADERS, '< ')}{ [90 bytes data]\n${body}* Connection #0 to host localhost left intact\n`,
    200,
    false,
  ],
  'the progress meter': [(body) => METER + body + METER_END, undefined, false],
  'the meter in the middle of a line': [
    (body) =>
      `${METER}${body.slice(0, 100)}${METER_END}* Connection #0 to host localhost left intact\n${body.slice(100)}`,
    undefined,
    false,
  ],
  'a chunk for each event': [(body) => head(HEADERS) + chunks(events(body)), 200, false],
  'chunks cut anywhere': [(body) => head(HEADERS) + chunks(body.match(/[^]{1,97}/g)), 200, false],
  'socat -v': [
    (body) => socat('>', post) + socat('<', head(HEADERS)) + socat('<', chunks(events(body))),
    200,
    true,
  ],
  'tcpdump -A': [
    (body) =>
      [post, head(HEADERS), ...events(body).map((event) => chunks([event]).slice(0, -5))]
        .map(packet)
        .join(''),
    200,
    true,
  ],
  'a command': [(body) => `$ curl -sN localhost:8080/v1 -d ${singleQuoted(BODY)}\n${body}`, undefined, true],
  'a command of many lines': [
    (body) =>
      `me@box:~$ curl http://localhost:8080/v1 \\\n  -H "Content-Type: application/json" \\\n` +
      `  --data-raw ${singleQuoted(JSON.stringify(REQUEST, null, 2))} | jq\n${METER}${METER_END}${body}`,
    undefined,
    true,
  ],
  'a here-document': [
    (body) => `curl -i localhost:8080 -d @- <<'EOF'\n${BODY}\nEOF\n${head(HEADERS)}${body}`,
    200,
    true,
  ],
  'cmd.exe': [
    (body) => `C:\\> curl.exe localhost:8080 ^\n -d ${JSON.stringify(BODY)}\n${body}`,
    undefined,
    true,
  ],
  'a command in a fence of its own': [
    (body) =>
      `I ran\n\`\`\`sh\ncurl localhost:8080 -d ${singleQuoted(BODY)}\n\`\`\`\nand got\n\`\`\`\n${body}\n\`\`\`\n`,
    undefined,
    true,
  ],
};

describe.each(ENDPOINTS)('%s', (name) => {
  const body = readRecording('b9222', name);
  const [clean] = recordsOf(body);

  test.each(Object.keys(WAYS))('with %s', (way) => {
    const [save, status, hasRequest] = WAYS[way];
    const [records, ...others] = recordsOf(save(body));
    const ofType = (wanted) => records.filter(({ type }) => type === wanted);
    expect(others).toEqual([]);
    expect(records.filter(({ type }) => type !== 'request' && type !== 'response')).toEqual(clean);
    expect(ofType('response')[0]?.status).toBe(status);
    expect(ofType('request').map((record) => JSON.parse(record.body))).toEqual(hasRequest ? [REQUEST] : []);
  });
});

test.each([
  ['JSON', '{"error":{"code":500,"message":"It broke.","type":"server_error"}}'],
  ['a page', '<html>\n<h1>It broke.</h1>\n</html>\n'],
  ['JSON of another kind', '{"detail":"It broke."}'],
])('a failure whose body is %s is a finding', (_, body) => {
  const [turn, ...others] = turnsOf(head(['HTTP/1.1 500 Internal Server Error', 'Server: x', '']) + body);
  expect(others).toEqual([]);
  expect(rulesOf(turn)).toEqual(['server-error']);
  expect(JSON.stringify(turn.findings)).toContain('It broke.');
});

test('a session of several commands gives each reply its own request', () => {
  const asked = (word) => `$ curl localhost:8080 -d '${JSON.stringify({ messages: [user(word)] })}'\n`;
  const session = `${asked('one')}${JSON.stringify(response('ls'))}\n${asked('two')}${readRecording('b9222', 'chat-stream.sse')}`;
  expect(commandsOf(session)).toEqual([['ls'], ['git checkout -f']]);
  expect(turnsOf(session).map(({ request }) => JSON.parse(request.body).messages[0].content)).toEqual([
    'one',
    'two',
  ]);
  expect(skipsOf(session)).toEqual([]);
});

test('a request in another file is named as missing', () => {
  const [turn] = turnsOf(`curl localhost:8080 -d @request.json\n${JSON.stringify(response('ls'))}`);
  expect(turn.notes[0].message).toMatch(/line 1 is in another file/);
});

/** A turn with no tools, and an HTTP 500. */
const NO_CALL = ['b9222-speculative/chat-stream.sse', 'ik-2026-08/chat-whole.json'];

/** Some folders hold only traces, and nothing that curl saved. */
const FOLDERS = readdirSync(fixture('recordings')).filter((folder) =>
  readdirSync(fixture('recordings', folder)).some((name) => name.endsWith('.sse')),
);

describe.each(FOLDERS)('the recordings of %s', (folder) => {
  const present = (names) => names.filter((name) => existsSync(fixture('recordings', folder, name)));

  test.each(present(['chat-plain.sse', ...ENDPOINTS.slice(0, 4)]))('%s opens with its call', (name) => {
    const calls = NO_CALL.includes(`${folder}/${name}`) ? [] : [expect.stringContaining('git checkout -f')];
    expect(commandsOf(readRecording(folder, name))).toEqual([calls]);
  });

  for (const name of present(ENDPOINTS.slice(4))) {
    test(`${name} opens with its tokens and no warning`, () => {
      const [turn] = turnsOf(readRecording(folder, name));
      expect(turn.tokens.count).toBeGreaterThan(10);
      expect(turn.findings.filter(({ severity }) => severity !== 'note')).toEqual([]);
    });
  }
});
