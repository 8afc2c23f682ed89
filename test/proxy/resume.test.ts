/** The builds that run here cannot resume, so a stand-in replays a recording. */
import { expect, it } from 'vitest';
import { call, CHAT, fakeServer, proxyTo, recording, SSE } from './harness';

it.each(['/v1/stream?conv_id=a%3Ab&', '/v1/stream/a%3Ab?'])(
  'resumes at %s with the bytes that are missing',
  async (route) => {
    const stream = recording('b9222', 'chat-stream.sse');
    const server = await fakeServer('b9222', async (response, { url }) => {
      response.writeHead(200, SSE);
      const from = Number(/from=(\d+)/.exec(url)?.[1] ?? 0);
      for (let at = from; at < stream.length; at += 3000)
        await new Promise((done) =>
          response.write(stream.subarray(at, at + 3000), () => setTimeout(done, 1)),
        );
      response.end();
    });
    const { url, turns } = await proxyTo(server.url);
    const { text } = await call(
      url,
      { stream: true, messages: [] },
      { headers: { 'x-conversation-id': 'a:b' } },
    );
    expect(text).not.toContain('logprobs');
    for (const from of [0, 1, 700, text.length - 900, text.length])
      expect((await call(url, undefined, { method: 'GET', path: `${route}from=${from}` })).text).toBe(
        text.slice(from),
      );
    await turns(1);
    expect(server.seen.filter(({ headers }) => headers['x-conversation-id']).map(({ url }) => url)).toEqual([
      CHAT,
    ]);
  },
);
