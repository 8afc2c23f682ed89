import { json } from 'node:stream/consumers';
import { startStandIn } from '../support/stand-in';
import { expect, it } from 'vitest';
import { call, CHAT, fakeServer, ofType, proxyTo, recording, SSE } from './harness';

const answerEmpty = (response: { end(body: string): void }) => response.end('{}');

it.each([
  ['b9222', { stream: true }, ['n_probs', 'timings_per_token', 'seed']],
  ['b9222', {}, ['n_probs', 'return_tokens', 'seed']],
  ['b9222', { stream: true, seed: 7, logprobs: true, timings_per_token: true }, []],
  ['b9222', { stream: true, seed: -1, n_probs: 0 }, ['n_probs', 'timings_per_token', 'seed']],
  ['b9222', { n: 2, n_probs: 3, return_tokens: true }, []],
  ['ik-2026-08', { stream: true }, ['n_probs', 'timings_per_token', 'seed']],
  ['ik-2026-08', {}, ['seed']],
  ['', { stream: true }, []],
  ['', {}, []],
])('on "%s", to %j it adds %j', async (name, request, keys) => {
  const server = await fakeServer(name, answerEmpty);
  const { url, turns } = await proxyTo(server.url);
  await call(url, request);
  const { added } = ofType((await turns(1))[0]!, 'request');
  expect(Object.keys(added)).toEqual(keys);
  const { return_progress: _progress, ...sent } = JSON.parse(server.chats()[0]!.body.toString());
  expect(sent).toEqual({ ...request, ...added });
});

it('notices that the server came back as the fork, and says why there are no probabilities', async () => {
  const server = await fakeServer('b9222', answerEmpty);
  const { url, turns } = await proxyTo(server.url);
  await call(url, {});
  await turns(1);
  server.name = 'ik-2026-08';
  await call(url, {});
  const [, second = []] = await turns(2);
  expect(server.chats().map(({ body }) => body.includes('n_probs'))).toEqual([true, false]);
  expect(ofType(second, 'server').flavor).toBe('fork');
  expect(ofType(second, 'note').code).toBe('no-probabilities');
});

it('keeps the bytes of the request', async () => {
  const server = await fakeServer('b9222', answerEmpty);
  const { url } = await proxyTo(server.url);
  const start = '{\r\n "9":1.0,"1":12345678901234567890, "s":"\xff\xc3\xa9", "seed":1\r\n';
  await call(url, Buffer.from(`${start}}\n`, 'latin1'));
  await call(url, Buffer.from('{"stream":true /* no JSON */}'));
  expect(server.chats().map(({ body }) => body.toString('latin1'))).toEqual([
    `${start},"n_probs":10,"return_tokens":true}\n`,
    '{"stream":true /* no JSON */}',
  ]);
});

it('keeps comments, CRLF, garbage and invalid UTF-8 in the reply, and records them', async () => {
  const reply = (logprobs: string) =>
    `: ping\r\n\r\ndata:{"choices":[{"delta":"\xff"${logprobs}}]}\r\n\r\ndata: a\ndata: \xc3\xa9\n\n` +
    'error: {"code":500}\n\ngarbage\n\ndata: {"torn';
  const server = await fakeServer('b9222', (response) =>
    response.writeHead(200, SSE).end(Buffer.from(reply(',"logprobs":{}'), 'latin1')),
  );
  const { url, turns } = await proxyTo(server.url);
  expect((await call(url, { stream: true })).text).toBe(reply(''));
  expect((await turns(1))[0]!.filter(({ type }) => type === 'frame')).toMatchObject([
    { base64: btoa('{"choices":[{"delta":"\xff","logprobs":{}}]}') },
    { text: 'a\né' },
    { event: 'error', json: { code: 500 } },
    { text: 'garbage' },
    { text: '{"torn' },
  ]);
});

it('takes out a __verbose that it provoked, once it has seen that the server sends none unasked', async () => {
  const server = await fakeServer('b9222', (response, { body }) => {
    const name = JSON.parse(body.toString()).verbose ? 'b9222-verbose' : 'b9222';
    response.writeHead(200, SSE).end(recording(name, 'chat-stream.sse'));
  });
  const { url, turns } = await proxyTo(server.url);
  await call(url, { stream: true });
  await turns(1);
  expect((await call(url, { stream: true })).text).not.toContain('__verbose');
  expect((await turns(2))[1]!.some((record) => record.json?.__verbose)).toBe(true);
  expect((await call(url, { stream: true, verbose: true })).text).toContain('__verbose');
});

it('stops asking a build that ignores verbose, so that its __verbose passes after a restart with -v', async () => {
  const names = ['b9222', 'b9222', 'b9222-verbose'];
  const server = await fakeServer('b9222', (response) =>
    response.writeHead(200, SSE).end(recording(names.shift()!, 'chat-stream.sse')),
  );
  const { url } = await proxyTo(server.url);
  await call(url, { stream: true });
  await call(url, { stream: true });
  expect((await call(url, { stream: true })).text).toContain('__verbose');
  expect(server.chats().map(({ body }) => body.includes('verbose'))).toEqual([false, true, false]);
});

it('passes on a request that is nested too deeply to be edited', async () => {
  const server = await fakeServer('b9222', answerEmpty);
  const { url } = await proxyTo(server.url);
  const body = `{"tools":${'['.repeat(100_000)}${']'.repeat(100_000)}}`;
  expect((await call(url, Buffer.from(body))).status).toBe(200);
  expect(server.chats()[0]!.body.toString()).toBe(body);
});

it('adds, removes and asks nothing more on a server that has no /props', async () => {
  const reply =
    'data: {"choices":[{"delta":{"content":"a"},"logprobs":null,"finish_reason":null}],"timings":1}\n\n';
  const server = await fakeServer('', (response) => response.writeHead(200, SSE).end(reply));
  const { url, turns } = await proxyTo(server.url);
  expect((await call(url, { stream: true, messages: [] })).text).toBe(reply);
  const [records] = await turns(1);
  expect(ofType(records, 'server').capabilities).toEqual([]);
  expect(server.chats()[0].body.toString()).toBe('{"stream":true,"messages":[]}');
  expect(server.seen.map(({ url }) => url)).not.toContainEqual(
    expect.stringMatching(/slots|template|tokenize/),
  );
});

it('adds what suits every build while a known llama-server is too busy to say what it is', async () => {
  let busy = true;
  const asked = [];
  const upstream = await startStandIn(async (request, response) => {
    if (request.url === CHAT) asked.push(Object.keys(await json(request)));
    if (request.url !== '/props') response.end('{}');
    else response.writeHead(busy ? 503 : 200).end(recording('b9222', 'props.json'));
  });
  const { url } = await proxyTo(upstream);
  for (busy of [true, false, true]) await call(url, { stream: true });
  expect(asked).toEqual([
    ['stream'],
    ['stream', 'n_probs', 'timings_per_token', 'seed', 'return_progress'],
    ['stream', 'n_probs', 'timings_per_token'],
  ]);
});

it.each([
  '{"messages":[],"api_key":"sk-hunter2",}',
  '{"api_key" : "sk-\\"hunter2", "messages":[',
  '{"messages":[],"api_key":"sk-hunter2',
  "{'messages':[],'api_key':'sk hunter2'}",
  '{messages:[],api_key:hunter2}',
  '\uFEFF{"messages":[],"api_key":"hunter2"}',
  '[{"messages":[],"api_key":"hunter2"}]',
  JSON.stringify('{"messages":[],"api_key":"hunter2"}'),
  'messages=1&api_key=hunter2&b=2',
])('stores no key of the body %s, and passes it on whole', async (body) => {
  const server = await fakeServer('b9222', answerEmpty);
  const { url, turns } = await proxyTo(server.url);
  await call(url, Buffer.from(body));
  const [records] = await turns(1);
  expect(JSON.stringify(records)).not.toContain('hunter2');
  expect(ofType(records, 'request').body).toContain('messages');
  expect(server.chats()[0].body.toString()).toBe(body);
});
