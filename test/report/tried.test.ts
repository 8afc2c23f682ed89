import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { reportOnTarget } from '../../src/app/report';
import { recordLine } from '../../src/trace/records';
import { faultyRecords, flakyServer, longRequest, NEEDLE } from '../experiments/long-requests';
import { scratchDir } from '../support/files';
import { readTurn } from '../support/turns';
import { analysisOf, reportOf } from './harness';

vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  // The built timeline.
  return {
    ...fs,
    readFileSync: (path, ...rest) =>
      /webview\.(js|css)$/.test(String(path)) ? '' : fs.readFileSync(path, ...rest),
  };
});

const ADDRESS = 'anna.kowalski@acme-widgets.io';

async function setUp(needle, isFaulty) {
  const file = join(scratchDir(), '2026-01-02T03-04-05-678Z.tokens.jsonl');
  const request = { ...longRequest('chat', 2, needle), temperature: 0, user: 'employee-4711' };
  writeFileSync(file, faultyRecords(request).map(recordLine).join(''));
  const { url, bodies } = await flakyServer(1, (body, count) => Number(isFaulty(body, count)));
  return { file, bodies, target: { file, turn: 0 }, upstream: { url } };
}

const textOf = ({ report }, wanted) => report.files.find(({ name }) => name === wanted).text;
const allOf = ({ files, publicTexts }) => [...files, ...publicTexts].map(({ text }) => text).join('\n');

const needsAddress = () => setUp(`Write to ${ADDRESS} today`, (body) => /Write to \S+ today/.test(body));

test("a fault that Tokenscope's own words show needs none of the user's, even with consent", async () => {
  const { file, bodies, target, upstream } = await setUp(NEEDLE, (body) =>
    body.includes('Call the tool deploy'),
  );
  const built = await reportOnTarget({ target, upstream, mayShrink: true, options: { includeShrunk: true } });
  expect(bodies).toEqual(Array(20).fill(textOf(built, 'request.json')));
  expect(JSON.parse(bodies[0]).messages).toHaveLength(1);
  expect(built.report.issueText).toMatch(/own words.*reproduced the fault in 20 of 20 runs/);
  expect(built.report.shrunk).toBeNull();
  expect(readTurn(file).experiments).toEqual([]);
});

test("a fault that needs the conversation's structure gets that, with none of its text", async () => {
  const { bodies, target, upstream } = await setUp(NEEDLE, (body) => body.includes('"role":"tool"'));
  const built = await reportOnTarget({ target, upstream, mayShrink: true, options: {} });
  expect(built.report.reproduction).toEqual({ faults: 20, trials: 20 });
  expect(bodies.join()).not.toContain('staging');
});

test("a fault that needs the user's text is shrunk, redacted and run, and is published only with consent", async () => {
  const { file, bodies, target, upstream } = await needsAddress();
  const first = await reportOnTarget({ target, upstream, options: {} });
  expect(first.report).toMatchObject({ reproduction: { faults: 0, trials: 2 }, shrunk: null });
  const { report, frozenTurn } = await reportOnTarget({
    target,
    upstream,
    frozenTurn: first.frozenTurn,
    mayShrink: true,
    options: {},
  });
  const { text } = report.shrunk;
  expect(report.shrunk).toMatchObject({ included: false, reproduction: { faults: 20, trials: 20 } });
  expect(text).toMatch(/Write to REDACTED_\w+ today/);
  expect(bodies.slice(-20)).toEqual(Array(20).fill(text));
  expect(allOf(report)).not.toContain('Write to');
  expect(readTurn(file).experiments).toMatchObject([
    { kind: 'shrink', request: expect.stringContaining(ADDRESS) },
  ]);

  const included = await reportOnTarget({ target, frozenTurn, options: { includeShrunk: true } });
  expect([textOf(included, 'request.json'), included.report.publicTexts[0].text]).toEqual([text, text]);
  expect(included.report.issueText).toContain('reproduced the fault in 20 of 20 runs');
  expect(allOf(included.report)).not.toMatch(/kowalski|employee-4711/);

  // The count belongs to one text of the request.
  const options = { includeShrunk: true, texts: ['today'] };
  expect((await reportOnTarget({ target, frozenTurn, options })).report.issueText).toContain(
    'has not been run',
  );
  const again = await reportOnTarget({ target, frozenTurn, options, upstream, mayShrink: true });
  expect(again.report.shrunk).toMatchObject({ included: false, reproduction: { faults: 0, trials: 20 } });
  expect(again.report.issueText).toContain('did not reproduce');
});

test('a shrink that the turn has saved is offered with no server, and is run but not made again', async () => {
  const { file, bodies, target, upstream } = await needsAddress();
  await reportOnTarget({ target, upstream, mayShrink: true, options: {} });
  const offline = (await reportOnTarget({ target, options: {} })).report;
  expect(offline.shrunk).toMatchObject({ included: false, text: expect.stringContaining('Write to') });
  expect(allOf(offline)).not.toContain('Write to');
  bodies.length = 0;
  await reportOnTarget({ target, upstream, mayShrink: true, options: {} });
  expect(bodies).toHaveLength(2 + 2 + 20);
  expect(readTurn(file).experiments).toHaveLength(1);
});

test('a shrunk request that is too long to read is not exported, and the whole one can be run', async () => {
  const { target, upstream } = await setUp(NEEDLE, (body) => body.includes(NEEDLE) && body.length > 60_000);
  const { report } = await reportOnTarget({
    target,
    upstream,
    mayShrink: true,
    options: { includeShrunk: true },
  });
  expect(allOf(report)).not.toContain('staging');
  expect(report.reproduction.faults).toBe(0);
  expect(report.warnings.join()).toContain('The shrunk request is not used');
  const full = await reportOnTarget({ target, upstream, options: { full: true } });
  expect(full.report.reproduction).toEqual({ faults: 20, trials: 20 });
});

test('cancelling makes no report, and keeps the shrink with the turn', async () => {
  const abort = new AbortController();
  const { file, target, upstream } = await setUp(NEEDLE, (body, count) => {
    if (count === 16) abort.abort();
    return body.includes(NEEDLE);
  });
  await expect(
    reportOnTarget({ target, upstream, mayShrink: true, options: {} }, { signal: abort.signal }),
  ).rejects.toThrow(/abort/);
  expect(readTurn(file).experiments[0].request).toContain(NEEDLE);
});

test.each(['shrink', 'repeat', 'proof'])('a saved %s adds no private text to a report', async (kind) => {
  const count = { faults: 1, trials: 20 };
  const said = `Without \`${NEEDLE}\` on http://me:hunter2@10.1.2.3:8080, or http://127.0.0.1:8080.`;
  const experiment = {
    ...{
      type: 'experiment',
      kind,
      token: 0,
      lead: '',
      summary: said,
      request: JSON.stringify({ prompt: NEEDLE }),
    },
    runs: [{ label: said, text: 'A paraphrase', ...count }],
    remedies: [
      {
        summary: said,
        flag: `--stop ${ADDRESS}`,
        set: { messages: [{ content: 'Rewritten' }], stop: [NEEDLE, ADDRESS] },
        ...count,
      },
      { summary: '`dry_multiplier: 0` cures it.', set: { dry_multiplier: 0 }, ...count },
    ],
  };
  const analysis = analysisOf([...faultyRecords(longRequest('chat', 2)), experiment]);
  for (const options of [{}, { conversation: false }]) {
    const report = await reportOf(analysis, options);
    expect(
      allOf(report).match(/staging|paraphrase|Rewritten|kowalski|hunter2|10\.1\.2\.3/)?.[0],
    ).toBeUndefined();
    expect(report.file['turn.tokens.jsonl']).toMatch(/or http:\/\/127\.0\.0\.1:8080\..*\n/);
    expect(report.file['turn.tokens.jsonl']).toContain('"set":{"dry_multiplier":0}');
    expect(report.issueText.includes('any fault: 1 of 20 (5%; 95% interval')).toBe(kind === 'repeat');
  }
});

test('what a cut has left of a secret of several words is replaced', async () => {
  const request = longRequest('chat', 2, 'Ask Quillfeather Holdings Group about it');
  const shrunk = JSON.stringify({ messages: [{ role: 'user', content: 'Ask Quillfeather about it' }] });
  const report = await reportOf(analysisOf(faultyRecords(request)), {
    shrunk,
    includeShrunk: true,
    texts: ['Quillfeather Holdings Group'],
  });
  expect(report.file['request.json']).toMatch(/Ask REDACTED_\w+ about it/);
});
