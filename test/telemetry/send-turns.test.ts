import { expect, test } from 'vitest';
import { Transcript } from '../../src/storage/reading/transcript';
import { sendRecorded } from '../../src/telemetry/send-turns';
import { user, writeRun } from '../support/runs';
import { startReceiver } from './receiver';

test('a recorded turn is judged beside its parent, which is not sent again', async () => {
  const clock = (time: string) => ({ role: 'system', content: `It is ${time}` });
  const [asked, reply] = [user('Fix the test'), { role: 'assistant', content: 'Sure' }];
  const folder = writeRun([
    { messages: [clock('10:00'), asked], reply, timings: { cache_n: 0, prompt_n: 5000 } },
    {
      messages: [clock('10:01'), asked, reply, user('Go on')],
      reply,
      timings: { cache_n: 10, prompt_n: 5100, prompt_ms: 41_000 },
    },
  ]);
  const { url, spans, bytes } = await startReceiver();
  const ids = [Transcript.open(folder).idOf(1), 'removed-since'];
  await sendRecorded({ folder, ids, target: { url: `${url}/v1/traces`, content: false } });
  expect(spans()).toMatchObject([
    { events: [{ 'gen_ai.evaluation.name': 'cache-miss', 'tokenscope.finding.cause': 'client' }] },
  ]);
  expect(bytes()).not.toContain('10:01');
});
