import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { comparePage, listTurns } from '../../src/app/compare';
import { reportOnTarget } from '../../src/app/report';
import { Transcript } from '../../src/app/transcripts';
import { Follower } from '../../src/extension/worker/follower';
import { calling, result, user, writeRun } from '../support/runs';

// The built timeline is read from beside the bundle, and is not beside the source.
vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  const readFileSync = (path, options) =>
    /webview\.(js|css)$/.test(String(path)) ? '' : fs.readFileSync(path, options);
  return { ...fs, readFileSync };
});

const answers = (count) =>
  writeRun(
    Array.from({ length: count }, (_, at) => ({
      messages: [user(`q${at}`)],
      reply: { role: 'assistant', content: `a${at}` },
    })),
  );

function failedCall() {
  const call = calling(['c1', '.git status']);
  const transcript = writeRun([
    { messages: [user('go')], reply: call },
    {
      messages: [user('go'), call, result('c1', 'bash: .git: command not found')],
      reply: { role: 'assistant', content: 'Oh.' },
    },
  ]);
  return { target: { file: join(transcript, 't000.tokens.jsonl'), turn: 0, transcript }, options: {} };
}

test("the editor's report has the result's evidence and the run's faults", async () => {
  const request = failedCall();
  const { report, frozenTurn } = await reportOnTarget(request);
  expect(report.issueText).toMatch(/`command` starts with a stray[^]*The tool answered/);
  expect(report.issueText).not.toContain('command not found');
  const whole = await reportOnTarget({ ...request, options: { full: true } });
  expect(whole.report.issueText).toContain('command not found');
  expect(report.issueText).toContain('In the whole run');
  expect((await reportOnTarget({ ...request, frozenTurn })).report.issueText).toBe(report.issueText);
});

test('an open run gives the same report without being read again, but only once it has been read', async () => {
  const request = failedCall();
  const sent = [];
  const transcript = Transcript.open(request.target.transcript);
  const follower = new Follower(transcript, (message) => sent.push(message));
  const ask = (turn) => (follower.handle({ type: 'ask-in-run', turn }), sent.pop());
  expect(ask('t000')).toEqual({ type: 'in-run', answer: undefined });
  while (transcript.summariseNext());
  expect(ask('gone')).toEqual({ type: 'in-run', answer: undefined });
  const inRun = structuredClone(ask('t000').answer);
  const { report } = await reportOnTarget(request);
  rmSync(join(request.target.transcript, 't001.tokens.jsonl'));
  expect((await reportOnTarget({ ...request, inRun })).report.issueText).toBe(report.issueText);
});

test('every turn of a long run can be picked', () => {
  const turns = listTurns({ path: answers(205) });
  expect(turns).toHaveLength(205);
  expect([turns[0].label, turns[204].label]).toEqual(['Turn 205: a204', 'Turn 1']);
});

test('a comparison is titled by its turns', async () => {
  const path = answers(3);
  const titleOf = async (a, b) => (await comparePage({ a, b, ownFolders: [] })).title;
  expect(await titleOf({ path, turn: 't000' }, { path, turn: 't002' })).toMatch(/^Turns 1 ↔ 3 of /);
  const file = (name) => ({ path: join(path, `${name}.tokens.jsonl`) });
  expect(await titleOf(file('t000'), file('t001'))).toBe('t000 ↔ t001');
});
