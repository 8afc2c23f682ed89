import { appendFileSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterEach, expect, test, vi } from 'vitest';
import { TurnAnalysis } from '../../../src/analysis/analyse';
import { Transcript } from '../../../src/storage/reading/transcript';
import type { Overview } from '../../../src/view/model';
import { TimelineSession } from '../../../src/view/session';
import { writeCapture, writeTrace } from '../../bench/traces';
import { scratchDir } from '../../support/files';
import { readRecording } from '../../support/recordings';
import { demoRecords } from '../../view/demo';

/** With no time at all, each slice is one chunk. */
const SLICED = { sliceMs: 0 };

afterEach(() => vi.restoreAllMocks());

function overviewOf(transcript: Transcript, index?: number): Overview {
  const turn = index === undefined ? null : transcript.idOf(index);
  let answer: unknown;
  const session = new TimelineSession(transcript, (reply) => (answer = 'answer' in reply && reply.answer));
  session.handle({ type: 'query', id: 1, name: 'overview', ask: { turn, columns: 80 } });
  return answer as Overview;
}

function readOn(transcript: Transcript, each = () => {}): void {
  while (transcript.isReading) {
    each();
    transcript.poll();
  }
}

function captureOfOne(content?: Uint8Array) {
  const folder = join(scratchDir(), 'capture');
  mkdirSync(folder);
  const file = join(folder, `1.tokens.jsonl${content ? '.gz' : ''}`);
  if (content) writeFileSync(file, content);
  else writeTrace(file, 1000, 3);
  return { folder, file };
}

test.each(['file', 'folder'] as const)(
  'an old %s shows its first tokens, and is finished only once it is read',
  (kind) => {
    const paths = captureOfOne();
    // As recovery does, something follows the turn's end.
    appendFileSync(paths.file, `{"type":"prompt","text":"${'x'.repeat(100_000)}"}\n`);
    utimesSync(paths.file, 1000, 1000);
    const transcript = Transcript.open(paths[kind], SLICED);
    const first = overviewOf(transcript);
    expect(first.turn?.tokenCount).toBeGreaterThan(0);
    expect(first.reading).toBeLessThan(0.1);
    readOn(transcript, () => {
      expect(overviewOf(transcript).turn?.status).toEqual({
        kind: 'live',
        text: expect.stringMatching(/^Reading… \d+%$/),
      });
      expect(transcript.summariseNext()).toBe(false);
      expect(transcript.summary(0)).toBeNull();
    });
    expect(overviewOf(transcript)).toEqual(overviewOf(Transcript.open(paths[kind])));
    expect(transcript.summary(0)).toMatchObject({ live: false, tokenCount: 1000 });
  },
);

test('a log stays on its first turn while it is read, and ends as if read whole', () => {
  const file = join(scratchDir(), 'server.log');
  writeFileSync(file, readRecording('b7423-verbose-dot-prefix', 'server.log').repeat(4));
  utimesSync(file, 1000, 1000);
  const transcript = Transcript.open(file, SLICED);
  expect(transcript.isReading).toBe(true);
  readOn(transcript, () => expect(overviewOf(transcript).index ?? 0).toBe(0));
  expect(transcript.turnCount).toBeGreaterThan(1);
  expect(overviewOf(transcript)).toEqual(overviewOf(Transcript.open(file)));
});

test('a turn stays whole on screen while its compressed file is read', () => {
  const { folder, file } = captureOfOne();
  const transcript = Transcript.open(folder, SLICED);
  transcript.turn(0);
  readOn(transcript);
  const whole = overviewOf(transcript);
  writeFileSync(`${file}.gz`, gzipSync(readFileSync(file)));
  rmSync(file);
  transcript.poll();
  expect(overviewOf(transcript)).toEqual(whole);
  expect(transcript.isReading).toBe(true);
  readOn(transcript, () => expect(overviewOf(transcript)).toEqual(whole));
  expect(overviewOf(transcript)).toEqual(whole);
});

test("a fault in a later slice becomes the turn's problem, and the turn is not read over and over", () => {
  const bomb = Buffer.concat([readFileSync(captureOfOne().file), Buffer.alloc(64 * 2 ** 20, ' ')]);
  const transcript = Transcript.open(captureOfOne(gzipSync(bomb)).folder, SLICED);
  expect(overviewOf(transcript).problem).toBeNull();
  readOn(transcript);
  expect(overviewOf(transcript).problem).toContain('gzip bomb');
  expect(transcript.isReading).toBe(false);
});

test('a turn whose analysis throws says why, and the others still show', () => {
  const transcript = Transcript.open(writeCapture(scratchDir(), 3, 30), { sliceMs: Infinity });
  const broken = transcript.analysis(1);
  vi.spyOn(broken, 'draft').mockImplementation(() => {
    throw new Error('broken stage');
  });
  while (transcript.summariseNext());
  expect([0, 1, 2].map((turn) => transcript.summary(turn)?.title)).toEqual([
    'write_file',
    'Cannot be read',
    'write_file',
  ]);
  expect(overviewOf(transcript, 1).problem).toMatch(/000001.*broken stage/);
  expect(overviewOf(transcript, 2).turn?.status.kind).toBe('ended');
});

test('slow rules are put off in a live turn, and their findings come though the stream stalls', () => {
  let now = 0;
  // Each look at the clock takes 10 ms, so the rules seem slow.
  vi.spyOn(performance, 'now').mockImplementation(() => (now += 10));
  const lines = demoRecords()
    .filter(({ type }) => type !== 'end')
    .map((record) => `${JSON.stringify(record)}\n`);
  const file = join(scratchDir(), 'live.tokens.jsonl');
  const early = lines.findIndex((line) => line.includes('"tool_calls"'));
  writeFileSync(file, lines.slice(0, early + 1).join(''));
  const transcript = Transcript.open(file, { sliceMs: Infinity });
  const before = transcript.turn(0);
  appendFileSync(file, lines.slice(early + 1).join(''));
  transcript.poll();
  const whole = new TurnAnalysis();
  for (const line of lines) whole.push(JSON.parse(line));

  expect(transcript.turn(0).tokens.count).toBe(whole.result().tokens.count);
  expect(transcript.turn(0).findings).toBe(before.findings);
  now += 10_000;
  expect(transcript.poll()).toBe(true);
  expect(transcript.turn(0).findings).toEqual(whole.result().findings);
  expect(transcript.summary(0)?.findings.map(({ rule }) => rule)).toContain('anomalous-prefix');
  expect(transcript.poll()).toBe(false);
});
