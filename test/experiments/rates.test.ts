import { expect, it } from 'vitest';
import { armsOf, measure } from '../../src/experiments/rates/measure';
import { ratesOf } from '../../src/experiments/rates/result';
import type { KeptTrial } from '../../src/experiments/rates/tally';
import { startStandIn } from '../support/stand-in';

const TWO = armsOf({ url: 'http://127.0.0.1:1' }, { url: 'http://me:secret@127.0.0.1:2' });
const trialsOf = (faults: number, length: number, sound: KeptTrial['outcome'] = 'called') =>
  Array.from({ length }, (_, at): KeptTrial => {
    const found = new Map(at < faults ? [['altered-copy', 'Wrong.']] : []);
    return {
      outcome: at < faults ? 'called' : sound,
      faults: found,
      unchecked: [],
      failures: [],
      server: '',
    };
  });

it.each([
  [1, 4, 60, null],
  [0, 3, 3, null],
  [0, 20, 20, 0],
  [15, 3, 60, 1],
])('%i against %i of %i names %s', (a, b, of, better) => {
  const rates = ratesOf(TWO, [trialsOf(a, of), trialsOf(b, of)]);
  expect(rates.better).toBe(better);
  expect(JSON.stringify(rates)).not.toContain('secret');
});

it('does not name a side that has no faults because it makes no calls', () => {
  expect(ratesOf(TWO, [trialsOf(10, 20), trialsOf(0, 20, 'answered')])).toMatchObject({
    better: null,
    summary: expect.stringContaining('calls a tool less often'),
  });
});

const REQUEST = { path: '/v1/chat/completions', body: '{"messages":[{"role":"user","content":"Hi"}]}' };
const reply = (content: string, finish_reason = 'stop') =>
  JSON.stringify({ choices: [{ finish_reason, message: { role: 'assistant', content } }] });
const context = { signal: new AbortController().signal };

it('counts an empty or cut reply as a fault, and a failed request as nothing', async () => {
  const answers = [
    (response) => response.end(reply('Hello.')),
    (response) => response.writeHead(500).end('{"error":{"message":"Out of memory"}}'),
    (response) => response.destroy(),
    (response) => response.end('<html>'),
    (response) => response.end(reply('')),
    (response) => response.end(''),
    (response) => response.end(reply('Hel', 'length')),
  ];
  const url = await startStandIn((request, response) =>
    request.url === REQUEST.path ? answers.shift()?.(response) : response.writeHead(404).end(),
  );
  const { trials, stopped } = await measure([REQUEST], armsOf({ url }), 3, context);
  expect(stopped).toBeUndefined();
  expect(trials[0]?.[0]?.map(({ faults, failures }) => [faults.size > 0, failures.length])).toEqual([
    [false, 0],
    [true, 3],
    [true, 1],
  ]);
});

it('keeps its results when the server is lost', async () => {
  let left = 3;
  const url = await startStandIn((request, response) => {
    if (left === 0) return response.destroy();
    if (request.url !== REQUEST.path) return response.writeHead(404).end();
    left--;
    response.end(reply('Hello.'));
  });
  const { trials, stopped } = await measure([REQUEST], armsOf({ url }), 9, context);
  expect(trials[0]?.[0]).toHaveLength(3);
  expect(stopped).toMatch(/^Stopped after 3 of 9 trials: Nothing was learnt/);
});

it.each([
  ['/api/chat', { dry_multiplier: 0 }, 'ignores that field'],
  [REQUEST.path, { logit_bias: [[1, 1]] }, 'may keep `logit_bias`'],
])('refuses a comparison that would mean nothing, on %s', async (path, set, why) => {
  const url = await startStandIn(({ method }, response) =>
    method === 'POST' ? response.end(reply('Hello.')) : response.writeHead(404).end(),
  );
  await expect(measure([{ ...REQUEST, path }], armsOf({ url }, undefined, set), 1, context)).rejects.toThrow(
    why,
  );
});
