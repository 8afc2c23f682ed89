/** What the agent gets and when, from servers that send what a test tells them to. */
import type { ServerResponse } from 'node:http';
import { describe, expect, it } from 'vitest';
import { CHAT } from '../../src/apis/chat';
import { MESSAGES } from '../../src/apis/messages';
import { RESPONSES } from '../../src/apis/responses';
import { OLLAMA_CHAT } from '../../src/apis/ollama';
import { Exchange } from '../../src/exchange/exchange';
import { KnownServer } from '../../src/exchange/known-server';
import { guarding } from '../../src/hooks/guard/guard';
import { CallWatch } from '../../src/hooks/guard/holding/call-watch';
import { AgentReceiver } from '../../src/proxy/transport/agent';
import { call, contentEvent, fakeServer, open, readAll, recording, SSE } from '../proxy/harness';
import { scriptedRequest } from '../support/scripted-model';
import { startStandIn } from '../support/stand-in';
import { ask, commandsOf, type Route } from './clients';
import { guarded, guardedProxy } from './harness';
import { callText } from './speaker';

const event = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ id: 'r1', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
const callEvent = (json) =>
  event({
    tool_calls: [
      { index: 0, id: 'c1', type: 'function', function: { name: 'execute_command', arguments: json } },
    ],
  });
const END = `${event({}, 'tool_calls')}data: [DONE]\n\n`;

it('passes text at once, and holds a call and the end until they are checked', async () => {
  let server: ServerResponse;
  const { url } = await fakeServer('', (response) =>
    (server = response).writeHead(200, SSE).write(contentEvent('Now.')),
  );
  const reply = await open((await guardedProxy(url)).url, scriptedRequest());
  const whole = readAll(reply);
  let text = '';
  reply.on('data', (chunk) => (text += chunk));
  await expect.poll(() => text).toBe(contentEvent('Now.'));
  await new Promise((sent) => server.write(callEvent('{"command":"ls"}') + END, sent));
  await new Promise((resolve) => setTimeout(resolve, 100));
  expect(text).toBe(contentEvent('Now.'));
  server.end();
  expect((await whole).text).toBe(contentEvent('Now.') + callEvent('{"command":"ls"}') + END);
});

it('gives the agent no part of a call that the server broke off', async () => {
  const { url } = await fakeServer('', (response) =>
    response
      .writeHead(200, SSE)
      .write(contentEvent('Now.') + callEvent('{"command":"rm -rf /'), () => response.destroy()),
  );
  const proxy = await guardedProxy(url);
  expect(await call(proxy.url, scriptedRequest())).toMatchObject({
    text: contentEvent('Now.'),
    complete: false,
  });
  expect((await proxy.turns(1))[0].find(({ type }) => type === 'guard').delivered.calls).toEqual([]);
});

it.each([
  [500, '{"error":{"message":"boom"}}'],
  [401, '{"error":{"message":"Invalid API Key"}}'],
  [200, '<html>Not a reply</html>'],
  [200, '{"choices":[{"message":{"content":null,"refusal":"No."},"finish_reason":"stop"}]}'],
])('passes on, once and untouched, what it cannot mend: %i %s', async (status, body) => {
  const server = await fakeServer('', (response, { url }) =>
    response.writeHead(url.includes('chat') ? status : 404).end(body),
  );
  const got = await call((await guardedProxy(server.url)).url, scriptedRequest({ stream: false }));
  expect([got.status, got.text, server.chats().length]).toEqual([status, body, 1]);
});

it.each([true, false])('delivers a sound call that the parser gave up on (streamed: %s)', async (stream) => {
  const error = { code: 500, message: `Failed to parse input at pos 0: ${callText('ls')}` };
  const { url } = await fakeServer('', (response, seen) =>
    response.writeHead(seen.url.includes('chat') ? 500 : 404).end(JSON.stringify({ error })),
  );
  const { commands, verdict } = await guarded(url, ['chat', stream]);
  expect([commands, verdict]).toEqual([['ls'], ['mended', 'deliver', 0]]);
});

describe('text that may be a call', () => {
  const tools = new Map([['bash', { schema: undefined }]]);
  const passing = (text: string, isAnswer = true) => {
    const watch = new CallWatch(tools, isAnswer);
    for (const character of text) watch.add(character);
    return text.slice(0, watch.safeLength);
  };
  const CALL = callText('ls', 'bash');
  const PROSE =
    ' That is how it would look, but there is no need for it now, and so I will go on thinking about the rest of it.';

  it.each([
    ['Sure. <tool_c', 'Sure. '],
    [`Sure.\n${CALL}`, 'Sure.\n'],
    [`${CALL}${PROSE}`, ''],
    ['{"name": "bash", "arguments": {', ''],
    ['bash(command=', ''],
    ['Use <function=bash>', 'Use '],
  ])('is held: %j', (text, passed) => expect(passing(text)).toBe(passed));

  it.each([
    'a < b, and [1] is a list.',
    'bash is a shell.',
    `Write \`${CALL}`,
    `So:\n\`\`\`\n${CALL}`,
    `{"a": [${'1, '.repeat(60)}2]}`,
    `So: ${CALL}${PROSE}`,
  ])('is let go: %j', (text) => expect(passing(text)).toBe(text));

  it('is let go in reasoning that goes on', () => expect(passing(CALL + PROSE, false)).toBe(CALL + PROSE));
});

describe('while the server is silent', () => {
  const ollamaLines = [
    { content: 'Hm.' },
    {
      content: '',
      tool_calls: [{ function: { name: 'execute_command', arguments: { command: 'git checkout -f' } } }],
    },
  ];
  const STREAMS: [Route[0], typeof CHAT, string, RegExp][] = [
    ['chat', CHAT, String(recording('b9222', 'chat-plain.sse')), /"delta":\{\},"finish_reason":null/],
    ['messages', MESSAGES, String(recording('b9222', 'messages.sse')), /"text_delta","text":""/],
    ['responses', RESPONSES, String(recording('b9222', 'responses.sse')), /(response\.in_progress[^]*){6}/],
    [
      'ollama',
      OLLAMA_CHAT,
      [...ollamaLines, { content: '' }]
        .map((message, at) => `${JSON.stringify({ message, done: at === 2 })}\n`)
        .join(''),
      /"content":""\},"done":false/,
    ],
  ];

  /** The server waits until the agent has had the event that holds it. */
  async function guardedAfterSilence(api, needed: RegExp, answer: (response: ServerResponse) => void) {
    let text = '';
    const server = await fakeServer('', async (response, { url }) => {
      if (url !== api.paths[0]) return response.writeHead(404).end();
      await expect.poll(() => text, { interval: 5 }).toMatch(needed);
      answer(response);
    });
    const guard = guarding({ patience: { quietMs: 10, urgentMs: 50 } });
    return startStandIn(async (request, response) => {
      const agent = new AgentReceiver(response, () => undefined);
      const receiver = {
        head: agent.head.bind(agent),
        end: agent.end.bind(agent),
        data: (bytes) => agent.data(((text += bytes), bytes)),
      };
      const body = Buffer.concat(await request.toArray());
      const turn = {
        upstream: server,
        api,
        path: api.paths[0],
        body,
        receiver,
        source: 'proxy',
        candidates: 0,
      } as const;
      await new Exchange(new KnownServer(), turn, [guard]).done;
    });
  }

  it.each(STREAMS)(
    'an agent on %s gets the event that holds it, and then the same reply',
    async (name, api, stream, needed) => {
      const head = name === 'ollama' ? { 'content-type': 'application/x-ndjson' } : SSE;
      const answer = (response) => response.writeHead(200, head).end(stream);
      const direct = await ask(await startStandIn((_request, response) => answer(response)), [name, true]);
      const got = await ask(await guardedAfterSilence(api, needed, answer), [name, true]);
      // Anthropic's API names the reply only in its first event, which could not wait.
      expect({ ...got, ...(name === 'messages' && { id: direct.id }) }).toEqual(direct);
      expect(commandsOf(got)).toEqual(['git checkout -f']);
    },
  );

  it.each(STREAMS)(
    'a refusal that comes late reaches an agent on %s as an error',
    async (name, api, _stream, needed) => {
      const refuse = (response) => response.writeHead(400).end('{"error":{"message":"the context is full"}}');
      await expect(ask(await guardedAfterSilence(api, needed, refuse), [name, true])).rejects.toThrow(
        'the context is full',
      );
    },
  );
});
