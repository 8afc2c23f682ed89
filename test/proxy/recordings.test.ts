import { existsSync, readdirSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { CHAT } from '../../src/apis/chat';
import { planFor } from '../../src/backends/llama/additions';
import { StreamReader } from '../../src/exchange/recording/reply';
import { fixture } from '../support/files';
import { call, fakeServer, ofType, proxyTo, recording, SSE, steady } from './harness';

const names = readdirSync(fixture('recordings')).filter((name) =>
  existsSync(fixture('recordings', name, 'chat-plain.sse')),
);

it('has the recordings of all four builds', () => expect(names.length).toBeGreaterThanOrEqual(5));

describe.each(names)('%s', (name) => {
  const stream = recording(name, 'chat-stream.sse');
  const plain = steady(recording(name, 'chat-plain.sse').toString('latin1'));
  // The recorded request holds the additions; the agent's did not.
  const recorded = JSON.parse(recording(name, 'request.json').toString());
  const request = { ...recorded, n_probs: undefined, timings_per_token: undefined, verbose: undefined };
  const events = stream.toString().match(/(?<=^data: ).*/gm) ?? [];

  it.each([1, 7, 880, Infinity])(
    'reaches the agent as the plain reply, in chunks of %d bytes',
    async (size) => {
      const server = await fakeServer(name, async (response) => {
        response.writeHead(200, SSE);
        for (let at = 0; at < stream.length; at += size) {
          response.write(stream.subarray(at, at + size));
          await setImmediate();
        }
        response.end();
      });
      const { url, turns } = await proxyTo(server.url);

      expect(steady((await call(url, request)).text)).toBe(plain);
      const [records = []] = await turns(1);
      expect(records.slice(0, 4).map(({ type }) => type)).toEqual([
        'header',
        'request',
        'server',
        'response',
      ]);
      expect(records.filter(({ type }) => type === 'frame').map((frame) => frame.json ?? frame.text)).toEqual(
        events.map((data) => (data === '[DONE]' ? data : JSON.parse(data))),
      );
      expect(records.at(-1)).toMatchObject({ type: 'end', reason: 'complete' });
      expect(server.seen.filter(({ url }) => url === '/slots').length).toBeLessThanOrEqual(1);
      if (name.startsWith('ik'))
        expect(ofType(records, 'grammar')).toMatchObject({ source: 'slots', lazy: true });
    },
  );

  it('gives the same bytes and frames wherever one cut falls', () => {
    const server = { type: 'server', flavor: 'unknown' } as const;
    const plan = planFor({ api: CHAT, request: { stream: true }, facts: { server }, candidates: 5 }, false);
    const read = (...chunks: Buffer[]) => {
      const reader = new StreamReader(CHAT, plan, () => undefined);
      const outputs = [...chunks.map((chunk) => reader.push(0, chunk)), reader.end(0)];
      return Buffer.concat([...outputs.map((o) => o.forAgent), ...outputs.map((o) => o.frames)]);
    };
    // Each event with the next: a cut cannot reach further, and the test stays linear.
    const pieces = stream.toString('latin1').split(/(?<=\n\n)/);
    const differing = pieces.flatMap((piece, index) => {
      const bytes = Buffer.from(piece + (pieces[index + 1] ?? ''), 'latin1');
      const whole = read(bytes);
      const cuts = Array.from({ length: piece.length + 1 }, (_, cut) => cut);
      return cuts.filter((cut) => !read(bytes.subarray(0, cut), bytes.subarray(cut)).equals(whole));
    });
    expect(differing).toEqual([]);
  });
});
