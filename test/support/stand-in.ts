import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Serves on loopback until the test ends, and gives the address. */
export async function startStandIn(answer: RequestListener): Promise<string> {
  const server = createServer({ noDelay: true }, answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** On a connection of its own, since llama-server may close a kept one just as it is used again. */
export function passOn(server: string, { url, method }: IncomingMessage, body?: string): Promise<Response> {
  return fetch(server + url, { method, body: body || undefined, headers: { connection: 'close' } });
}

/** Passes each request to a real server, and its whole answer through `change`. `null` hides the route. */
export function startRewriter(
  server,
  change: (answer: string, asked: { path: string; body }) => string | null,
) {
  return startStandIn(async (request, reply) => {
    const body = await text(request);
    const asked = { path: request.url!, body: body && JSON.parse(body) };
    const answer = await passOn(server.url, request, body);
    const changed = change(await answer.text(), asked);
    reply.writeHead(changed === null ? 404 : answer.status, {
      'content-type': answer.headers.get('content-type') ?? 'text/plain',
    });
    reply.end(changed ?? '');
  });
}
