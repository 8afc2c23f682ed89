import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { recordLine } from '../../../src/trace/records';
import { Transcript } from '../../../src/storage/reading/transcript';
import { scratchDir } from '../../support/files';
import { recordingRecords } from '../../support/recordings';
import { readTurn } from '../../support/turns';
import { turnId } from '../../../src/storage/reading/turn-id';

const LINES = recordingRecords('ik-2025-12-dot-prefix').map(recordLine);

function written(content, name = 'a.tokens.jsonl', folder = scratchDir()) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

test('a trace is followed byte by byte as it grows', () => {
  const bytes = Buffer.from(LINES.join(''));
  const file = written('');
  const transcript = Transcript.open(file);
  const counts = new Set();
  for (let at = 0; at < bytes.length; at += 331) {
    appendFileSync(file, bytes.subarray(at, at + 331));
    expect(transcript.poll()).toBe(true);
    if (transcript.turnCount > 0) counts.add(transcript.turn(0).tokens.count);
  }
  expect(counts.size).toBeGreaterThan(10);
  expect(transcript.turn(0).findings).toEqual(readTurn(file).findings);
  expect(transcript.poll()).toBe(false);
});

test('gzip, in several members, reads as the plain trace', () => {
  const packed = Buffer.concat([gzipSync(LINES.slice(0, 9).join('')), gzipSync(LINES.slice(9).join(''))]);
  expect(readTurn(written(packed)).findings[0]).toMatchObject({ cause: 'grammar', token: 20 });
});

test('unknown records and a torn last line are skipped, and a damaged line is named', () => {
  const lines = [
    ...LINES.slice(0, 3),
    '{"type":"hologram"}\n',
    '{"type":\n',
    ...LINES.slice(3),
    '{"type":"tok',
  ];
  const turn = readTurn(written(lines.join('')));
  expect(turn.findings[0].cause).toBe('grammar');
  expect(turn.notes.map((note) => note.message)).toEqual(['Line 5 was skipped: it is not a whole record.']);
});

test('a trace with no end opens with what it has', () => {
  const turn = readTurn(written(LINES.slice(0, 12).join('')));
  expect(turn.end.reason).toBe('stopped');
  expect(turn.tokens.count).toBe(22);
});

test('a later format is refused by name', () => {
  const file = written(LINES.join('').replace('"version":1', '"version":99'));
  expect(() => readTurn(file)).toThrow(/format version 99/);
});

test('a capture lists its turns in order, and notices new and compressed ones', () => {
  const folder = scratchDir();
  const first = written(LINES.join(''), '1.tokens.jsonl', folder);
  const capture = Transcript.open(folder);
  expect(capture.summary(0)).toBeNull();
  written(recordingRecords('b9222').map(recordLine).join(''), '2.tokens.jsonl', folder);
  writeFileSync(first, gzipSync(LINES.join('')));
  renameSync(first, `${first}.gz`);
  expect(capture.poll()).toBe(true);
  while (capture.summariseNext());
  expect([0, 1].map((index) => capture.summary(index).findings.length)).toEqual([2, 0]);
  expect(capture.idOf(0)).toBe(turnId(first));
});
