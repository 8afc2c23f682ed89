import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { ShrinkSearch } from '../../src/experiments/shrink/search';
import { shrinkRequest } from '../../src/experiments/shrink/shrink';
import { treeOf, without } from '../../src/experiments/shrink/tree';
import {
  faultyRecords,
  flakyServer,
  longRequest,
  NEEDLE,
  needsLineAndTool,
  randomFrom,
} from './long-requests';

function shrinkOn(
  url,
  request,
  { signal = new AbortController().signal, limit = undefined, more = [] } = {},
) {
  const turn = analyseRecords([...faultyRecords(request), ...more]);
  return shrinkRequest(turn, turn.findings[0], { upstream: { url }, signal }, limit);
}

function searchOf(request, hasFault, steady = false) {
  const [needed, first] = [
    { tool: 'deploy', argument: 'count' },
    { faults: 12, trials: 20 },
  ];
  return new ShrinkSearch(JSON.stringify(request), {
    needed,
    first,
    steady,
    limit: 580,
    hasFault: async (body) => hasFault(body),
  });
}

/** u: the user, a: the assistant's text, and its calls and their results by their IDs. */
function shapeOf({ messages, input }) {
  const call = (id) => `c${id.at(-1)}`;
  const result = (id) => `r${id.at(-1)}`;
  const shapes = (messages ?? input).flatMap((item) => {
    if (item.call_id) return (item.type === 'function_call' ? call : result)(item.call_id);
    if (item.role === 'tool') return result(item.tool_call_id);
    if (item.tool_calls) return item.tool_calls.map(({ id }) => call(id));
    if (Array.isArray(item.content))
      return item.content.map((block) => (block.id ? call(block.id) : result(block.tool_use_id)));
    return item.content?.trim() ? item.role[0] : '?';
  });
  return shapes.join('');
}

const VALID = /^s?u(?:au|c0r0|c1r1|c0c1r0r1)*$/;

test.each([1, 2, 3, 4, 5])(
  '80 KB with a fault in 6 runs of 10 end under 1.5 KB within 600 requests, seed %i',
  async (seed) => {
    const { url, bodies } = await flakyServer(seed);
    const { request, bytes, after, end, trials } = await shrinkOn(url, longRequest('chat', seed));
    expect(bytes.before).toBeGreaterThan(80_000);
    expect(bytes.after).toBeLessThan(1500);
    expect(bodies.length).toBeLessThanOrEqual(600);
    expect([end, trials, after.trials]).toEqual(['done', bodies.length, 20]);
    expect(needsLineAndTool(request)).toBe(0.6);
    expect(bodies.slice(-20)).toEqual(Array(20).fill(request));
  },
);

test.each(['chat', 'messages', 'responses'])('every %s request that is tried is valid', async (api) => {
  for (const seed of [1, 2, 3, 4, 5, 6]) {
    const search = searchOf(
      longRequest(api, seed),
      (body) => {
        const request = JSON.parse(body);
        expect(shapeOf(request)).toMatch(VALID);
        for (const tool of request.tools.map((one) => JSON.stringify(one)))
          expect(tool).not.toMatch(tool.includes('$ref') ? /"\$defs":\{\}|"anyOf":\[\]/ : /"anyOf":\[\]/);
        for (const [, quoted] of body.matchAll(/"arguments":("(?:[^"\\]|\\.)*")/g))
          expect(JSON.parse(JSON.parse(quoted))).toBeTypeOf('object');
        return body.includes(NEEDLE) && body.includes('$ref');
      },
      true,
    );
    await search.run();
    expect(search.best.length).toBeLessThan(800);
    expect(search.best).not.toContain('matters');
    expect(search.best).toContain('"count":{"type":"integer"}');
  }
});

test('the end is cut first', async () => {
  const request = longRequest('chat', 1);
  const tried = [];
  await searchOf(request, (body) => tried.push(JSON.parse(body)) > 3, true).run();
  for (const { messages, tools } of tried.slice(0, 4))
    expect({ messages, tools }).toEqual({
      messages: request.messages.slice(0, messages.length),
      tools: request.tools,
    });
});

test('a cut that was kept by luck is undone', async () => {
  const random = randomFrom(1);
  let lucky = 2;
  const search = searchOf(longRequest('chat', 2), (body) =>
    body.includes(NEEDLE) ? random() < 0.6 : lucky-- > 0,
  );
  await search.run();
  expect(search.wentBack).toBeGreaterThan(0);
  expect(search.best).toContain(NEEDLE);
  expect(search.best.length).toBeLessThan(1500);
});

test('a fault that fades as the request shrinks is not followed down', async () => {
  const { url } = await flakyServer(1, (body) => (body.includes(NEEDLE) ? 0.6 : 0.08));
  expect((await shrinkOn(url, longRequest('chat', 3))).request).toContain(NEEDLE);
});

test('cancelling keeps the best so far, and the next shrink goes on from it', async () => {
  const abort = new AbortController();
  const { url, bodies } = await flakyServer(1, (body, count) => {
    if (count === 60) abort.abort();
    return needsLineAndTool(body);
  });
  const first = await shrinkOn(url, longRequest('chat', 1), { signal: abort.signal });
  expect(first).toMatchObject({ end: 'cancelled', after: null, request: expect.stringContaining(NEEDLE) });
  expect(first.bytes.after).toBeLessThan(first.bytes.before / 2);
  const findingId = analyseRecords(faultyRecords(longRequest('chat', 1))).findings[0].id;
  const saved = {
    type: 'experiment',
    kind: 'shrink',
    token: 0,
    lead: '',
    runs: [],
    summary: '',
    findingId,
    request: first.request,
  };
  const second = await shrinkOn(url, longRequest('chat', 1), { more: [saved] });
  expect(bodies[60]).toBe(first.request);
  expect(second.bytes.after).toBeLessThan(1500);
});

test('the limit holds, with the result confirmed', async () => {
  const { url, bodies } = await flakyServer(1);
  expect(await shrinkOn(url, longRequest('chat', 1), { limit: 150 })).toMatchObject({
    end: 'limit',
    after: { trials: 20 },
  });
  expect(bodies.length).toBeLessThanOrEqual(150);
});

test('a seed stays only where the fault needs it, and a fault that never comes gives no request', async () => {
  const request = { ...longRequest('chat', 1), seed: 77 };
  const shrunkBy = async (rateOf) => (await shrinkOn((await flakyServer(1, rateOf)).url, request)).request;
  expect(await shrunkBy(() => 1)).not.toContain('seed');
  expect(await shrunkBy((body) => Number(body.includes('"seed":77')))).toContain('"seed":77');
  expect(await shrunkBy(() => 0)).toBeNull();
});

test('what is not cut keeps its order and its spelling', () => {
  const body = String.raw`{"b":1.0,"2":12345678901234567890,"1":[{"arguments":"{ \"z\": 1 }"}],"__proto__":{}}`;
  expect(without(treeOf(body), [])).toBe(body);
});
