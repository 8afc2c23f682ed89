import { beforeAll, expect, test } from 'vitest';
import { buildBundle } from '../../scripts/bundles';
import { DIST } from '../../scripts/paths';
import { runJob, SpareThread } from '../../src/app/threads';
import { fixture } from '../support/files';

const STREAM = fixture('recordings', 'b9222', 'chat-stream.sse');
const options = { signal: new AbortController().signal, dist: DIST };

beforeAll(() => buildBundle('cli').then(() => undefined), 120_000);

test('a job gives its result from its thread', async () => {
  expect(await runJob('listTurns', { path: STREAM }, options)).toMatchObject([{ turn: 'chat-stream.sse' }]);
});

test('a spare thread does a job, and another is ready afterwards', async () => {
  const spare = new SpareThread(DIST);
  // No bundle is there, so only the spare can answer.
  const elsewhere = { ...options, dist: STREAM, spare };
  for (let job = 0; job < 2; job++)
    expect(await runJob('listTurns', { path: STREAM }, elsewhere)).toHaveLength(1);
  await spare.take()?.terminate();
});

test('a failure keeps its code, and a turn that is gone is not replaced by another', async () => {
  const job = { a: { path: STREAM, turn: 'deleted' }, b: { path: STREAM }, ownFolders: [] };
  await expect(runJob('comparePage', job, options)).rejects.toMatchObject({
    name: 'Failure',
    code: 'not-possible',
  });
});

test('a cancelled job with no grace is ended outright', async () => {
  const abort = new AbortController();
  const job = runJob('listTurns', { path: STREAM }, { ...options, signal: abort.signal, graceMs: 0 });
  abort.abort();
  await expect(job).rejects.toThrow('ended early');
});
