import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { Import } from '../../src/importers/import';
import { describeStatus } from '../../src/view/overview';
import { fixture } from '../support/files';
import { hermesCall, pretty, response, rulesOf, turnsOf } from './helpers';

const logOf = (name) => readFileSync(fixture('logs', `${name}.log`), 'utf8');
const headlines = (text) =>
  turnsOf(text).flatMap(({ findings }) => findings.filter(({ under }) => under === null));
const slot = (task, text) => `slot update_slots: id  0 | task ${task} | ${text}\n`;

const REREAD = ['reread', /read 4 prompts again · that took 19,992 tokens/];
const TOO_LONG = ['prompt-too-long', /2,240 tokens to a context of 1,024/];
const FULL = ['context-full', /context of 1,024 tokens, in 1 request/];

describe.each([
  ['b7423-rereads', 'mainline', [REREAD]],
  ['b9222-rereads', 'mainline', [REREAD]],
  ['b11549-rereads', 'mainline', [REREAD]],
  ['b7423-overflow', 'mainline', [TOO_LONG, FULL]],
  ['b11549-overflow', 'mainline', [TOO_LONG, FULL]],
  ['fork-overflow', 'fork', [['context-cut', /dropped text to fit its context of 1,024/], FULL]],
  ['ollama-overflow', 'ollama', [['prompt-cut', /limit=2048 prompt=4588/]]],
  ['b7423-no-memory', 'mainline', [['out-of-memory', /5120000000/]]],
  ['b9222-cut-file', 'mainline', [['bad-model-file', /could not be loaded/]]],
  ['fork-cut-file', 'fork', [['bad-model-file', /could not be loaded/]]],
  ['b11549-unknown-arch', 'mainline', [['unknown-architecture', /newmodel9/]]],
  ['ollama-unknown-arch', 'ollama', [['unknown-architecture', /newmodel9/]]],
  ['b9222-crash', 'mainline', [['grammar', /^The server crashed: .*empty grammar stack/]]],
  ['fork-crash', 'fork', [['grammar', /^The turn ended in an error: .*empty grammar stack/]]],
  ['ollama-crash', 'ollama', [['crash', /^The server crashed: .*SIGSEGV/]]],
  ['b9222-escape', 'mainline', [['schema', /unknown escape/]]],
  ['b9222-late-system', 'mainline', [['late-system', /: `Jinja Exception: System message/]]],
  ['fork-late-system', 'fork', [['failed-request', /1 request with HTTP `500`/]]],
  ['ollama-no-tools', 'ollama', [['refused-request', /1 request with HTTP `400`/]]],
  ['b7423-namespace', 'mainline', [['no-route', /404, at `\/v1\/responses`/]]],
])('%s', (name, make, expected) => {
  const findings = expected.map(([kind, message]) => ({ kind, message: expect.stringMatching(message) }));

  test('tells each failure once, with its figures', () => {
    expect(headlines(logOf(name))).toMatchObject(findings);
    expect(new Set(turnsOf(logOf(name)).map(({ serverMake }) => serverMake))).toEqual(new Set([make]));
  });

  test('reads the same from the journal', () => {
    const journal = logOf(name).replace(/^/gm, 'Jan 02 10:00:00 box llm[77]: ');
    expect(headlines(journal)).toMatchObject(findings);
  });
});

test.each([
  ['b7423', 3],
  ['b9222', 3],
  ['b11549', 3],
  ['fork', 3],
  ['ollama', 2],
])('a healthy log of %s has no finding, and says that no call was checked', (server, requests) => {
  const [turn, ...others] = turnsOf(logOf(`${server}-healthy`));
  expect([turn.findings, others]).toEqual([[], []]);
  expect(turn.unchecked).toEqual([
    { code: 'replies', message: expect.stringMatching(`${requests} requests.*no call was checked`) },
  ]);
  expect(describeStatus(turn).kind).toBe('ended');
});

test('a line that shows neither a start nor a request is refused', () => {
  expect(() => turnsOf('srv  update_slots: all slots are idle\n')).toThrow('with -v');
});

test('a short prompt that is read again is a note, and one whose size is not known a warning', () => {
  const forced = slot(4, 'forcing full prompt re-processing due to lack of cache data');
  const timing = 'prompt eval time =  9.50 ms /   260 tokens\n';
  expect(headlines(forced + timing)).toMatchObject([{ kind: 'reread', severity: 'note' }]);
  expect(headlines(forced)).toMatchObject([{ kind: 'reread', severity: 'warning' }]);
});

test('a request that is cancelled counts only if it was running, and did not fail', () => {
  const [start, stop] = [slot(4, 'processing task'), slot(4, 'stop processing: n_tokens = 9, truncated = 0')];
  const cancel = 'srv          stop: cancel task, id_task = 4\n';
  const error = 'srv    send_error: task id = 4, error: no room\n';
  expect(headlines(start + cancel + stop)).toMatchObject([{ kind: 'cancelled' }]);
  expect(headlines(start + stop + cancel)).toEqual([]);
  expect(headlines(start + error + cancel + stop)).toMatchObject([{ rule: 'server-error' }]);
});

test.each([
  '0.01.000.000 E srv  some_new_step: the widget is askew',
  'time=2026-01-01T10:00:00Z level=ERROR source=sched.go:9 msg="the widget is askew"',
  '(APIServer pid=1) ERROR 01-01 10:00:00 [core.py:9] the widget is askew',
])('a line at the level of an error is never passed over: %s', (line) => {
  expect(headlines(`${line}\n`)).toMatchObject([
    { kind: 'unexplained', message: expect.stringContaining('askew') },
  ]);
});

test("a shell's word of a crash counts in a server's log, and nowhere else", () => {
  const crash = 'Segmentation fault (core dumped)\n';
  expect(headlines(slot(0, 'processing task') + crash)).toMatchObject([{ kind: 'crash' }]);
  expect(() => turnsOf(crash)).toThrow('Nothing in it');
});

test.each([
  ['raw text', hermesCall('.git status')],
  ['a reply', pretty(response('.git status'))],
])('%s beside a quiet log is what is checked', (_, text) => {
  const ollama = '[GIN] 2026/01/01 - 10:00:00 | 200 | 1.2s | 127.0.0.1 | POST "/api/chat"\n';
  for (const log of [ollama, slot(0, 'processing task')])
    expect(turnsOf(`${log}${text}\n`).map(rulesOf)).toEqual([['anomalous-prefix']]);
});

test('a log that is followed gives its warnings at each pause, and each only once', () => {
  const turns = [];
  const reader = new Import((turn, record) => (turns[turn] ??= []).push(record));
  const counts = () => turns.map((records) => analyseRecords(records).findings[0].message.match(/\d+/)[0]);
  reader.push(Buffer.from(logOf('b9222-rereads')));
  reader.pause();
  expect(counts()).toEqual(['4']);
  reader.push(Buffer.from(slot(900, 'forcing full prompt re-processing')));
  reader.end();
  expect(counts()).toEqual(['4', '1']);
});
