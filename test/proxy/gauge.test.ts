import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { headTimingOf } from '../../src/backends/llama/progress';
import { IDLE } from '../../src/conversation/gauge';
import { ProgressFilter } from '../../src/exchange/recording/progress';
import { Meter } from '../../src/proxy/gauge/meter';
import { activityReading, contextReading, hangUpReading } from '../../src/view/wording/gauge';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'performance'] }));
afterEach(() => void vi.useRealTimers());

const BODY = '{"stream":true,"tools":[{}]}';
const QWEN = { 'user-agent': 'QwenCode/0.15.10 (linux; x64)' };
const THOUGHT = { choices: [{ delta: { reasoning_content: 'Hm' } }] };

function metering() {
  let gauge = IDLE;
  const meter = new Meter((changed) => (gauge = changed));
  return {
    gauge: () => gauge,
    /** The words, after that many more seconds. */
    after(seconds: number) {
      vi.advanceTimersByTime(seconds * 1000);
      const { activity, context } = gauge;
      const readings = [
        activity && activityReading(activity),
        activity && hangUpReading(activity),
        contextReading(context),
      ];
      return readings.flatMap((reading) => reading?.label ?? []);
    },
    begin({ headers = {}, isGuarded = false, body = BODY, flavor = 'mainline' } = {}) {
      const turn = meter.begin({ headers, isGuarded });
      turn.record({ type: 'request', path: '', body });
      turn.record({ type: 'server', flavor, contextSize: 32_000 });
      return {
        ...turn,
        progress: (processed, seconds) =>
          turn.record({
            type: 'progress',
            total: 21_000,
            cache: 1000,
            processed,
            milliseconds: seconds * 1000,
          }),
        frame: (json) => turn.frames(Buffer.from(`${JSON.stringify({ type: 'frame', json })}\n`)),
      };
    },
  };
}

describe('the gauge', () => {
  test.each([
    [{ headers: QWEN }, ['Qwen Code hangs up in 99 s']],
    [{ headers: { 'x-stainless-timeout': '60' } }, ['the agent hangs up in 39 s']],
    [{ headers: QWEN, isGuarded: true }, []],
    [{ headers: { 'user-agent': 'opencode/1.19.5' } }, []],
    [{}, []],
  ])('a prompt that needs 200 s, for %j', (asker, warning) => {
    const { begin, after } = metering();
    const turn = begin(asker);
    turn.progress(1000, 0);
    expect(after(20)).toEqual(['reading the prompt 0%', 'context 21K of 32K']);
    turn.progress(3000, 20);
    expect(after(1)).toEqual(['reading the prompt 10%, 179 s left', ...warning, 'context 21K of 32K']);
  });

  test('with no progress it says only how long it has waited, and warns near the agent’s limit', () => {
    const { begin, after } = metering();
    begin({ headers: QWEN });
    expect(after(60)).toEqual(['waiting for the server, 60 s']);
    expect(after(40)).toEqual(['waiting for the server, 100 s', 'Qwen Code hangs up in 20 s']);
    // Its user has raised the limit.
    expect(after(30)).toEqual(['waiting for the server, 130 s']);
  });

  test.each([
    [BODY, ['the agent hangs up in 5 s']],
    ['{"another":1}', []],
  ])('an unknown agent’s limit is learnt where it asks the same again: %s', (body, warning) => {
    const { begin, after } = metering();
    const first = begin();
    after(40);
    first.end({ reason: 'client-left' });
    begin({ body });
    expect(after(35).slice(1)).toEqual(warning);
  });

  test.each([
    ['mainline', 'stalled for 25 s'],
    ['ollama', 'silent for 25 s'],
  ])('a silence in a reply of %s', (flavor, label) => {
    const { begin, after } = metering();
    const turn = begin({ flavor });
    turn.frame(THOUGHT);
    expect([after(10), after(15)]).toEqual([['thinking'], [label]]);
    turn.frame(THOUGHT);
    expect(after(1)).toEqual(['thinking']);
  });

  test('the time left allows for a server that slows down as it reads', () => {
    const { begin, after } = metering();
    const turn = begin();
    // Ten batches, of 1, 2, … 10 seconds.
    [0, 1, 3, 6, 10].forEach((seconds, batch) => turn.progress(1000 + 2000 * batch, seconds));
    expect(after(0.5)[0]).toBe('reading the prompt 40%, 45 s left');
  });

  test('a slow batch is no stall', () => {
    const { begin, after } = metering();
    const turn = begin();
    turn.progress(1000, 0);
    expect(after(100)[0]).toBe('reading the prompt 0%');
    turn.progress(11_000, 100);
    expect([after(90)[0], after(220)[0]]).toEqual(['reading the prompt 50%, 10 s left', 'stalled for 5 min']);
  });

  test.each([
    [
      { type: 'content_block_delta', index: 1, delta: { type: 'input_json_delta', partial_json: '{' } },
      'writing a call',
    ],
    [{ type: 'response.reasoning_text.delta', delta: 'Hm' }, 'thinking'],
    [{ message: { role: 'assistant', content: 'Hi' }, done: false }, 'answering'],
  ])('it reads %j', (frame, label) => {
    const { begin, after } = metering();
    begin().frame(frame);
    expect(after(1)).toEqual([label]);
  });

  test('a nearly full context stays on show after a request for a title', () => {
    const { begin, after } = metering();
    for (const [body, prompt_tokens] of [[BODY, 28_000] as const, ['{}', 200] as const]) {
      const turn = begin({ body });
      turn.frame({ choices: [], usage: { prompt_tokens, completion_tokens: 100 } });
      turn.end({ reason: 'complete' });
    }
    expect(after(1)).toEqual(['context 28K of 32K, nearly full']);
  });

  test('a server is down from a request that missed it to one that reaches it', () => {
    const { begin, after, gauge } = metering();
    begin().end({ reason: 'unreachable' });
    expect(gauge().isDown).toBe(true);
    begin().record({ type: 'response', status: 200 });
    after(1);
    expect(gauge().isDown).toBe(false);
  });
});

describe('asking for progress', () => {
  const PROGRESS = 'data: {"id":"a","prompt_progress":{"total":9,"cache":0,"processed":4,"time_ms":1}}\n\n';
  const TOKEN = 'data: {"id":"a","choices":[{"delta":{"content":"\\"prompt_progress\\":"}}]}\n\n';

  function filtering(timing) {
    let got = '';
    const agent = { head: () => (got += 'HEAD'), data: (bytes) => (got += bytes), end: () => (got += 'END') };
    const filter = new ProgressFilter(agent, timing, () => {});
    filter.head({ statusCode: 200, headers: { 'content-type': 'text/event-stream' }, rawHeaders: [] });
    return {
      filter,
      got: () => got,
      feed: (text) => [...Buffer.from(text)].forEach((byte) => filter.data(Buffer.of(byte))),
    };
  }

  test('a server that pings while it reads still seems to', () => {
    const { feed, got } = filtering('at-start');
    for (let batch = 0; batch < 7; batch++) {
      feed(PROGRESS);
      vi.advanceTimersByTime(10_000);
    }
    feed(TOKEN);
    vi.advanceTimersByTime(100_000);
    expect(got()).toBe(`HEAD:\n\n:\n\n${TOKEN}`);
  });

  test('an older server that dies while it reads has sent no head', () => {
    const { filter, feed, got } = filtering('with-reply');
    feed(PROGRESS);
    vi.advanceTimersByTime(100_000);
    filter.end({ reason: 'server-lost' });
    expect(got()).toBe('END');
  });

  test.each([
    [{ webui: true, build_info: 'b7423-abc' }, 'with-reply'],
    [{ ui: true, webui: true, build_info: 'b9222-abc' }, 'with-reply'],
    [{ ui: true, webui: true, build_info: 'b9465-abc' }, undefined],
    [{ ui: true, build_info: 'b0-unknown' }, 'at-start'],
  ])('the head of %j comes %s', (props, timing) => expect(headTimingOf(props)).toBe(timing));
});
