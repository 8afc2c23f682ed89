import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { cleanUpLater } from './cleanup';

export interface Relay {
  url: string;
  /** Holds back the frames of streamed chat replies from now on. Other routes still pass, and so by default does the progress in the prompt. */
  hold(options?: { progress: boolean }): void;
  /** Lets that many more frames through, whether or not they have come yet. With no count, stops holding. */
  release(frames?: number): void;
  /** Leaves new requests for this path unanswered, as a busy server would. `null` ends that. */
  stall(path: string | null): void;
  stop(): Promise<void>;
}

/** Stands in front of a server, so that a test decides when each frame of a reply arrives. */
export async function startRelay(upstreamUrl: string): Promise<Relay> {
  let allowance = Infinity;
  let holdsProgress = false;
  let stalled: string | null = null;
  const flushers = new Set<() => void>();

  function meter(reply: IncomingMessage, response: ServerResponse): void {
    let held = Buffer.alloc(0);
    let ending: 'complete' | 'broken' | undefined;
    const flush = () => {
      for (let end; (end = held.indexOf('\n\n')) >= 0;) {
        const counts = holdsProgress || !held.subarray(0, end).includes('"prompt_progress"');
        if (counts && allowance <= 0) break;
        if (counts) allowance--;
        response.write(held.subarray(0, end + 2));
        held = held.subarray(end + 2);
      }
      if (!ending || (held.length > 0 && allowance <= 0)) return;
      flushers.delete(flush);
      if (ending === 'complete') response.end(held);
      else response.write(held, () => response.destroy());
    };
    flushers.add(flush);
    response.on('close', () => flushers.delete(flush));
    reply.on('data', (chunk: Buffer) => {
      held = Buffer.concat([held, chunk]);
      flush();
    });
    reply.on('close', () => {
      ending = reply.complete ? 'complete' : 'broken';
      if (flushers.has(flush)) flush();
    });
  }

  const server = createServer((incoming, response) => {
    const { method, headers, url: path = '/' } = incoming;
    if (path === stalled) return;
    const outgoing = request(upstreamUrl, { method, headers, path, agent: false }, (reply) => {
      response.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
      const streamed = reply.headers['content-type']?.includes('text/event-stream');
      if (streamed && path.includes('/chat/completions')) meter(reply, response);
      else reply.on('error', () => response.destroy()).pipe(response);
    });
    outgoing.on('error', () => response.headersSent || response.destroy());
    response.on('close', () => outgoing.destroy());
    incoming.pipe(outgoing);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    hold(options) {
      holdsProgress = options?.progress ?? false;
      allowance = 0;
    },
    release(frames = Infinity) {
      allowance += frames;
      for (const flush of flushers) flush();
    },
    stall(path) {
      stalled = path;
    },
    stop: cleanUpLater(async () => {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    }),
  };
}
