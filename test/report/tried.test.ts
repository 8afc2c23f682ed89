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

test('the request is shrunk, redacted and run, and its text leads the preview', async () => {
  const { file, bodies, target, upstream } = await setUp(`Write to ${ADDRESS} today`, (body) =>
    /Write to \S+ today/.test(body),
  );
  const built = await reportOnTarget({ target, upstream, options: {} });
  const request = textOf(built, 'request.json');
  expect(request).toMatch(/Write to REDACTED_\w+ today/);
  expect(request.length).toBeLessThan(600);
  expect(bodies.slice(-20)).toEqual(Array(20).fill(request));
  expect(built.report.issueText).toContain('reproduced the fault in 20 of 20 runs');
  expect(built.report.publicTexts[0].text).toMatch(/Write to REDACTED_\w+ today/);
  expect(allOf(built.report)).not.toMatch(/kowalski|employee-4711/);
  expect(readTurn(file).experiments).toMatchObject([
    { kind: 'shrink', request: expect.stringContaining(ADDRESS) },
  ]);

  // The count belongs to one text of the request.
  const { frozenTurn } = built;
  const asked = bodies.length;
  expect((await reportOnTarget({ target, frozenTurn, options: {} })).report.issueText).toBe(
    built.report.issueText,
  );
  const options = { texts: ['today'] };
  expect((await reportOnTarget({ target, frozenTurn, options })).report.issueText).toContain(
    'has not been run',
  );
  const again = await reportOnTarget({ target, frozenTurn, options, upstream });
  expect(again.report.reproduction).toEqual({ faults: 0, trials: 20 });
  expect(again.report.issueText).toContain('did not reproduce');
  expect(bodies.length).toBe(asked + 20);

  // With no server, the shrink that is now saved with the turn adds none of its text.
  expect(allOf((await reportOnTarget({ target, options: {} })).report)).not.toContain('Write to');
});

test('a shrunk request that is too long to read is not exported, and the whole one can be run', async () => {
  const { target, upstream } = await setUp(NEEDLE, (body) => body.includes(NEEDLE) && body.length > 60_000);
  const { report } = await reportOnTarget({ target, upstream, options: {} });
  expect(allOf(report)).not.toContain('staging');
  expect(report.reproduction.faults).toBe(0);
  expect(report.warnings.join()).toContain('The shrunk request is not used');
  const full = await reportOnTarget({ target, upstream, options: { full: true } });
  expect(full.report.reproduction).toEqual({ faults: 20, trials: 20 });
});

test('cancelling makes no report, and keeps the shrink with the turn', async () => {
  const abort = new AbortController();
  const { file, target, upstream } = await setUp(NEEDLE, (body, count) => {
    if (count === 12) abort.abort();
    return body.includes(NEEDLE);
  });
  await expect(reportOnTarget({ target, upstream, options: {} }, { signal: abort.signal })).rejects.toThrow(
    /abort/,
  );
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
    expect(report.issueText.includes('| 1 of 20 |')).toBe(kind === 'repeat');
  }
});

test('what a cut has left of a secret of several words is replaced', async () => {
  const request = longRequest('chat', 2, 'Ask Quillfeather Holdings Group about it');
  const shrunk = JSON.stringify({ messages: [{ role: 'user', content: 'Ask Quillfeather about it' }] });
  const report = await reportOf(analysisOf(faultyRecords(request)), {
    shrunk,
    texts: ['Quillfeather Holdings Group'],
  });
  expect(report.file['request.json']).toMatch(/Ask REDACTED_\w+ about it/);
});
