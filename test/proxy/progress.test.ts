import { beforeAll, expect, it, onTestFinished } from 'vitest';
import type { Gauge } from '../../src/conversation/gauge';
import { watchProxy } from '../../src/proxy/control/client';
import { Transcript } from '../../src/storage/reading/transcript';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { startRelay } from '../support/relay';
import { scriptedRequest } from '../support/scripted-model';
import { call, CHAT, ofType, open, proxyTo, readAll, steady } from './harness';

const script = 'prefers-space';
let serial = 0;
/** Of about that many tokens, none of which is in the cache. */
const asking = (tokens: number, more = {}) =>
  scriptedRequest({
    messages: [{ role: 'user', content: `${serial++ % 10}${'x'.repeat(tokens)}` }],
    ...more,
  });

function gaugeOf(port: number) {
  const seen: Gauge[] = [];
  const onEvent = (event) => event.type === 'gauge' && seen.push(event.gauge);
  onTestFinished(watchProxy(port, onEvent, () => {}));
  return expect.poll(() => seen.at(-1), { timeout: 20_000 });
}

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `progress on b${build}`, () => {
    let upstream: string;
    beforeAll(async () => {
      const args = ['-b', '256', '-c', '4096', '-np', '2', '--kv-unified', '--cache-ram', '0'];
      upstream = (await startLlamaServer({ build, script, args })).url;
    });

    it('is recorded, and the agent gets neither it nor an early head', async () => {
      const { url, turns } = await proxyTo(upstream);
      const request = asking(1000, { cache_prompt: false });
      const proxied = await call(url, request);
      expect(steady(proxied.text)).toBe(steady((await call(upstream, request)).text));
      const [records = []] = await turns(1);
      const progress = records.filter(({ type }) => type === 'progress');
      expect(progress.length).toBeGreaterThan(3);
      expect(progress.at(-1).processed).toBe(progress[0].total);
      expect(records.indexOf(ofType(records, 'response'))).toBeGreaterThan(records.indexOf(progress.at(-1)));
      expect(ofType(records, 'request').added).not.toHaveProperty('return_progress');
    });

    it('stays the agent’s own where it asked for it', async () => {
      const { url } = await proxyTo(upstream);
      expect((await call(url, asking(300, { return_progress: true }))).text).toContain('"prompt_progress"');
    });

    it('shows in the gauge, and so does each part of the reply', async () => {
      const relay = await startRelay(upstream);
      const { url, port } = await proxyTo(relay.url);
      const gauge = gaugeOf(port);
      relay.hold({ progress: true });
      const reply = open(url, asking(1000, { cache_prompt: false }));
      await gauge.toMatchObject({ activity: { phase: 'waiting', reading: null } });
      relay.release(build === 7423 ? 2 : 3);
      await gauge.toMatchObject({
        activity: { phase: 'reading', reading: { done: 512 } },
        context: { size: 4096 },
      });
      relay.hold();
      relay.release(3);
      await gauge.toMatchObject({ activity: { phase: 'thinking' } });
      relay.release(6);
      await gauge.toMatchObject({ activity: { phase: 'calling' } });
      relay.release();
      const { timings } = JSON.parse(
        /data: (\{.*)\s+data: \[DONE/.exec((await readAll(await reply)).text)![1]!,
      );
      const used = timings.prompt_n + timings.predicted_n;
      await gauge.toEqual({ activity: null, context: { size: 4096, used }, isDown: false });
    });

    it('explains an agent that hangs up and asks again', async () => {
      const relay = await startRelay(upstream);
      const { url, port, out, turns } = await proxyTo(relay.url);
      const gauge = gaugeOf(port);
      const [request, patience] = [asking(1000, { cache_prompt: false }), new AbortController()];
      relay.hold({ progress: true });
      relay.release(build === 7423 ? 1 : 2);
      const first = fetch(url + CHAT, {
        method: 'POST',
        body: JSON.stringify(request),
        signal: patience.signal,
      });
      await gauge.toMatchObject({ activity: { reading: { done: 256 } } });
      patience.abort();
      await expect(first).rejects.toThrow();
      await turns(1);
      relay.release();
      await call(url, request);
      await turns(2);
      const transcript = Transcript.open(out, { follow: false });
      while (transcript.summariseNext());
      expect(transcript.turn(1).findings.find(({ rule }) => rule === 'hung-up')).toMatchObject({
        message: expect.stringMatching(
          /hung up after .* before the server had read the prompt, and asked again/,
        ),
        evidence: [expect.stringContaining('token 256 of')],
      });
    });

    it('leaves an error in the middle of the prompt an HTTP error', async () => {
      // The two slots share a context, which has no room for both prompts.
      const failure = async (url: string) => {
        const busy = await open(upstream, asking(2500, { id_slot: 0, ignore_eos: true, tools: undefined }));
        const { status, headers, text } = await call(url, asking(2500, { id_slot: 1 }));
        busy.destroy();
        return { status, type: headers['content-type'], length: headers['content-length'], text };
      };
      const { url, turns } = await proxyTo(upstream);
      const direct = await failure(upstream);
      expect(direct.status).toBe(500);
      expect(await failure(url)).toEqual(direct);
      expect(ofType((await turns(1))[0]!, 'progress')).toBeDefined();
    });
  });
}
