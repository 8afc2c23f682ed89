import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Transcript } from '../../src/storage/reading/transcript';
import { timeColumns, worstTurn } from '../../src/view/time-chart';
import { timeText } from '../../src/view/wording/time';
import { calling, openRun, result, user, writeRun } from '../support/runs';

const [TASK, LS] = [user('Fix the test'), calling(['a', 'ls'])];
const afterLs = [TASK, LS, result('a', 'cart.py')];
const DONE = { role: 'assistant', content: 'Done' };
const timings = (cache_n, prompt_n, prompt_ms) => ({ cache_n, prompt_n, prompt_ms, predicted_ms: 100 });
const first = { messages: [TASK], reply: LS, timings: timings(0, 3000, 600) };
const times = (turns) =>
  openRun(turns)
    .story()
    .turns.map(({ time }) => time);

test('the reading of a prompt is shared out between new text and text that the cache had lost', () => {
  const story = openRun([first, { messages: afterLs, reply: DONE, timings: timings(0, 4000, 680) }]).story();
  expect(story.turns.map(({ time }) => time)).toEqual([
    { reading: 600, rereading: 0, generating: 100, tools: 200, other: 100 },
    { reading: 170, rereading: 510, generating: 100, tools: 0, other: 20 },
  ]);
  expect(timeText(story.time)).toBe(
    '0.8 s reading anew, 0.5 s rereading, 0.2 s generating, 0.2 s tools, 0.1 s other',
  );
});

test('the guard’s work after a reply is not the tools’', () => {
  const path = writeRun([first, { messages: afterLs, reply: DONE }]);
  const file = join(path, 't000.tokens.jsonl');
  const guard = JSON.stringify({ type: 'guard', t: 950, outcome: 'passed' });
  writeFileSync(file, readFileSync(file, 'utf8').replace('{"type":"end"', `${guard}\n$&`));
  const transcript = Transcript.open(path, { follow: false });
  while (transcript.summariseNext());
  expect(transcript.story().turns[0]?.time).toMatchObject({ tools: 50, other: 250 });
});

test('a cache that held leaves no rereading', () => {
  const [, second] = times([first, { messages: afterLs, reply: DONE, timings: timings(3000, 1000, 200) }]);
  expect(second).toMatchObject({ reading: 200, rereading: 0 });
});

test('a pause after which the user spoke is not the tools’', () => {
  expect(times([first, { messages: [...afterLs, user('Go on')], reply: DONE }])[0]?.tools).toBe(0);
});

test('a subagent’s requests are not counted again as its caller’s tools', () => {
  const subagent = { messages: [user('ls')], reply: DONE };
  expect(times([first, subagent, { messages: afterLs, reply: DONE }])[0]?.tools).toBe(200);
});

test('nothing is said of a server that times nothing', () => {
  const { time } = openRun([{ messages: [TASK], reply: DONE }]).story();
  expect([time?.other, timeText(time)]).toEqual([800, '']);
});

test.each([
  ['client-left', ['asked-again']],
  ['server-lost', []],
])('a request that is sent again after %s', (reason, kinds) => {
  const folder = writeRun([first, first]);
  const file = join(folder, 't000.tokens.jsonl');
  const [header, request] = readFileSync(file, 'utf8').split('\n');
  writeFileSync(file, `${header}\n${request}\n${JSON.stringify({ type: 'end', t: 900, reason })}\n`);
  const transcript = Transcript.open(folder, { follow: false });
  while (transcript.summariseNext());
  expect(transcript.turn(1).findings.map(({ kind }) => kind)).toEqual(kinds);
});

test('the chart of a long run keeps its peaks, and leads to the worst turn', () => {
  const spent = (index) => ({ reading: index === 70 ? 900 : 1, tools: index === 3 ? 50 : 0 });
  const turns = Array.from({ length: 100 }, (_, index) => ({ id: `t${index}`, time: spent(index) }));
  const columns = timeColumns(turns, 40);
  expect([columns.length, columns[23]?.turn.id]).toEqual([34, 't70']);
  expect([worstTurn(turns)?.id, worstTurn(turns, 'tools')?.id]).toEqual(['t70', 't3']);
});
