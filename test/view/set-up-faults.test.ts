import { utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { abandonTurns } from '../../src/app/captures';
import { Transcript } from '../../src/storage/reading/transcript';
import { header, recordLine } from '../../src/trace/records';
import { canProve } from '../../src/view/faults';
import { causeSentence } from '../../src/view/headline';
import { describeStatus } from '../../src/view/overview';
import { scratchDir } from '../support/files';
import { END, words } from './turns';

const START = [header('proxy'), { type: 'request', path: '/v1/chat/completions', body: '{"messages":[]}' }];
const refusal = (status, message) => [
  { type: 'response', status },
  { type: 'frame', json: { error: { message } } },
  END,
];
const findingOf = (records) => analyseRecords([...START, ...records]).findings[0];

it.each([
  ['is down', [{ type: 'end', reason: 'unreachable' }], /^Start .*check its address/],
  ['wants a key', refusal(401, 'Invalid API Key'), /^Give the agent the key/],
])('a server that %s gets advice, and no proof', (_, records, advice) => {
  expect(causeSentence(findingOf(records))).toMatch(advice);
  expect(canProve(findingOf(records))).toBe(false);
});

it('a server that refuses tools gets a proof, whose fix can write them into the messages', () => {
  const finding = findingOf(refusal(400, 'smollm3:latest does not support tools'));
  expect([finding.kind, canProve(finding)]).toEqual(['no-tools', true]);
});

it('an error that the request may have caused can still be proven', () => {
  expect(canProve(findingOf(refusal(500, 'System message must be at the beginning.')))).toBe(true);
});

it('a turn whose recorder died is cut, and one that has been touched since stays live', async () => {
  const [folder, diedAt] = [scratchDir(), Date.now() - 4000];
  for (const [second, touched] of [diedAt - 1000, diedAt + 2000].entries()) {
    const file = join(folder, `2026-01-01T00-00-0${second}-000Z.tokens.jsonl`);
    writeFileSync(file, [...START, ...words(3)].map(recordLine).join(''));
    utimesSync(file, new Date(touched), new Date(touched));
  }
  const transcript = Transcript.open(folder);
  const statuses = () => [0, 1].map((index) => describeStatus(transcript.turn(index)).kind);
  expect(statuses()).toEqual(['live', 'live']);
  await abandonTurns(folder, diedAt);
  transcript.poll();
  expect(statuses()).toEqual(['cut', 'live']);
});
