import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { openRequest } from '../../src/backends/client';

/** Serves on loopback until the test ends, and gives the address. */
export async function startStandIn(answer: RequestListener): Promise<string> {
  const server = createServer({ noDelay: true }, answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Passes each request to a real server, and its whole answer through `change`. `null` hides the route. */
export function startRewriter(
  server,
  change: (answer: string, asked: { path: string; body }) => string | null,
) {
  return startStandIn(async (request, reply) => {
    const body = await text(request);
    const asked = { path: request.url!, body: body && JSON.parse(body) };
    // Not `fetch`, whose pooled connections the server may close just as they are reused.
    const passedOn = openRequest(server, { method: request.method!, target: asked.path }).end(body);
    const [answer] = await once(passedOn, 'response');
    const changed = change(await text(answer), asked);
    reply.writeHead(changed === null ? 404 : answer.statusCode, {
      'content-type': answer.headers['content-type'] ?? 'text/plain',
    });
    reply.end(changed ?? '');
  });
}
