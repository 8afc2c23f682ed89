import { request as forward } from 'node:http';
import { text } from 'node:stream/consumers';
import { startStandIn } from './stand-in';

const MODELS = {
  'org/a b': { type: 'model', aliases: ['scripted'] },
  large: { type: 'model' },
  'far/away': { type: 'peer', peerID: 'far' },
  warm: { type: 'selector', strategy: 'warm', targets: ['large', 'scripted'] },
  pinned: { type: 'selector', strategy: 'pin', targets: ['large', 'scripted'] },
  remote: { type: 'selector', strategy: 'pin', targets: ['away'] },
};

/** Routes as llama-swap's source does: any request that names the model loads it. Its filters leave `/upstream` alone. */
export async function swapStandIn(target, stripParams: string[] = []) {
  const state = { running: false, loads: [], bodies: [], progress: false };
  const url = await startStandIn(async (incoming, response) => {
    let body = await text(incoming);
    const answer = (value) => response.end(JSON.stringify(value));
    const { pathname, searchParams } = new URL(incoming.url, target);
    if (pathname === '/running')
      return answer({ running: state.running ? [{ model: 'org/a b', state: 'ready' }] : [] });
    if (pathname === '/api/version') return answer({ version: '250' });
    if (pathname === '/v1/models')
      return answer({ data: Object.entries(MODELS).map(([id, llamaswap]) => ({ id, meta: { llamaswap } })) });
    const path = incoming.url.replace('/upstream/org/a%20b', '');
    const isRouted =
      path !== incoming.url ||
      pathname.startsWith('/v1/') ||
      (pathname === '/props' && searchParams.has('model'));
    if (!isRouted) return response.writeHead(404).end();
    if (!state.running) state.loads.push(incoming.url);
    if (!state.running && state.progress) {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      for (const reasoning_content of ['━━━━━', '\n', 'llama-swap loading model: a\n', '━━━━━', '\n'])
        response.write(`data: ${JSON.stringify({ choices: [{ delta: { reasoning_content } }] })}\n\n`);
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
    state.running = true;
    if (body && path === incoming.url) {
      state.bodies.push(JSON.parse(body));
      body = JSON.stringify({
        ...JSON.parse(body),
        ...Object.fromEntries(stripParams.map((name) => [name])),
      });
    }
    forward(target + path, { method: incoming.method, agent: false }, (reply) => {
      if (!response.headersSent) response.writeHead(reply.statusCode, reply.headers);
      reply.pipe(response);
    }).end(body);
  });
  return Object.assign(state, { url });
}
