import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recordLine } from '../../../src/trace/records';
import { Transcript } from '../../../src/storage/reading/transcript';
import { runCli } from '../../support/cli';
import { scratchDir } from '../../support/files';
import { recordingRecords } from '../../support/recordings';

const [BAD, GOOD] = ['ik-2025-12-dot-prefix', 'b9222'].map((name) =>
  recordingRecords(name).map(recordLine).join(''),
);

function captureOf(...turns) {
  const folder = scratchDir();
  for (const [at, turn] of turns.entries()) writeFileSync(join(folder, `${at}.tokens.jsonl`), turn);
  return folder;
}

test('a turn is shown at once, and its count follows the turns that have been read', () => {
  const capture = Transcript.open(captureOf(BAD, GOOD, BAD, BAD));
  const message = () => capture.turn(3).findings[0].message;
  expect(message()).not.toContain('calls');
  expect(capture.summary(0)).toBeNull();
  capture.summariseNext();
  expect(message()).toContain('(2 of 2 calls read so far) · the grammar masked');
  while (capture.summariseNext());
  expect(message()).toContain('(3 of 4 calls in this capture) · the grammar masked');
  expect(capture.summary(3).findings[0].message).toBe(message());
  expect(capture.summary(3)).toBe(capture.summary(3));
});

test('check gives every turn the count over the whole capture', async () => {
  const folder = captureOf(GOOD, BAD, GOOD, BAD);
  const text = await runCli(['check', folder]);
  expect(
    text.stdout.match(/turn \d|2 of 4 calls in this capture/g).map((found) => found.slice(0, 6)),
  ).toEqual(['turn 1', 'turn 2', '2 of 4', 'turn 3', 'turn 4', '2 of 4']);
  const { turns } = JSON.parse((await runCli(['check', folder, '--json', '--tokens'])).stdout);
  expect(turns[1].findings[0].message).toContain('(2 of 4 calls in this capture)');
  expect(turns[3]).toEqual({ ...turns[1], file: turns[3].file, id: turns[3].id, conversation: turns[3].id });
});
