/** The server's own route is the oracle. */
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { beforeAll, describe, expect, it } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { chain, loadScript } from '../support/scripted-model';
import { tokensOf } from '../support/turns';
import { call, contentEvent, fakeServer, ofType, proxyTo, SSE, steady } from './harness';
import { MESSAGES_REQUEST, RESPONSES_REQUEST, SLOTS_DEBUG } from './requests';

function eventsOf({ status, text }) {
  const parts = steady(Buffer.from(text, 'latin1').toString()).trim().split(/\n+/);
  return {
    status,
    events: parts.map((part) => (part.startsWith('event:') ? part : JSON.parse(part.replace(/^data: /, '')))),
  };
}

const ODD_SCHEMA =
  '{"type":"object","properties":{"command":{"type":"string"},"2":{"type":"number","default":1.0},"1":{"type":"string"}}}';
const withOddSchema = (request) =>
  JSON.stringify(request).replace(/"(input_schema|parameters)":.*?\]\}/, `"$1":${ODD_SCHEMA}`);
const STAMP = { type: 'text', text: 'x-anthropic-billing-header: cc_version=2; cch=a5145;' };
const TRANSLATED = {
  '/v1/messages': [
    MESSAGES_REQUEST,
    { ...MESSAGES_REQUEST, max_tokens: 3 },
    { ...MESSAGES_REQUEST, max_tokens: 24 },
    { ...MESSAGES_REQUEST, system: [STAMP, { type: 'text', text: 'Hi' }], tool_choice: { type: 'any' } },
    { ...MESSAGES_REQUEST, tools: undefined, thinking: { type: 'enabled', budget_tokens: 2 } },
    { ...MESSAGES_REQUEST, system: 'long '.repeat(5000) },
  ],
  '/v1/responses': [
    RESPONSES_REQUEST,
    { ...RESPONSES_REQUEST, max_output_tokens: 3 },
    { ...RESPONSES_REQUEST, max_output_tokens: 24 },
    { ...RESPONSES_REQUEST, stop: [' edits'], reasoning: { effort: 'low' } },
    {
      ...RESPONSES_REQUEST,
      parallel_tool_calls: true,
      tools: [...RESPONSES_REQUEST.tools, { type: 'web_search' }],
    },
    { ...RESPONSES_REQUEST, instructions: 'long '.repeat(5000) },
    {
      ...RESPONSES_REQUEST,
      input: [
        { role: 'developer', content: 'Rules.' },
        {
          role: 'user',
          content: [
            { type: 'input_text', text: 'One' },
            { type: 'input_text', text: 'Two' },
          ],
        },
        { type: 'reasoning', summary: [], content: [{ type: 'reasoning_text', text: 'Hm.' }] },
        RESPONSES_REQUEST.input[1],
        {
          type: 'function_call_output',
          call_id: 'a',
          output: [
            { type: 'input_text', text: 'a' },
            { type: 'input_text', text: 'b' },
          ],
        },
      ],
    },
  ],
};
const UNTRANSLATED = {
  '/v1/messages': [{ ...MESSAGES_REQUEST, stop_sequences: [' edits'] }, { max_tokens: 3 }],
  '/v1/responses': [
    { ...RESPONSES_REQUEST, previous_response_id: 'a' },
    { ...RESPONSES_REQUEST, input: [{ type: 'other' }] },
  ],
};

function scriptThat(kind) {
  const script = loadScript('prefers-space');
  if (kind === 'talks')
    Object.assign(script.next, chain('</think>', 'Right', ' away', '<|tool_calls_section_begin|>'));
  // The model knows only its last token, so it calls again until the limit.
  if (kind === 'calls on')
    script.next['<|tool_call_end|>'] = { '<|tool_call_begin|>': 0.9, '<|tool_calls_section_end|>': 0.1 };
  return script;
}

describeWith(['llama-9222'], 'with --translate', () => {
  describe.each(['talks', 'calls on'])('a model that %s', (kind) => {
    let upstream;
    beforeAll(async () => {
      const options = { build: 9222, script: scriptThat(kind), args: ['-np', '1'], env: SLOTS_DEBUG };
      upstream = (await startLlamaServer(options)).url;
    });
    const slotPrompt = async () =>
      JSON.parse((await call(upstream, undefined, { method: 'GET', path: '/slots' })).text)[0].prompt;

    async function compare(path, requests) {
      const { url, turns } = await proxyTo(upstream, { translate: true });
      const bodies = requests.flatMap((request) => [
        JSON.stringify(request),
        withOddSchema({ ...request, stream: false }),
      ]);
      for (const [index, body] of bodies.map((text) => Buffer.from(text)).entries()) {
        // The first request fills the cache, whose size the reply shows.
        await call(upstream, body, { path });
        const direct = [eventsOf(await call(upstream, body, { path })), await slotPrompt()];
        expect
          .soft([eventsOf(await call(url, body, { path })), await slotPrompt()], `request ${index}`)
          .toEqual(direct);
      }
      return turns(bodies.length);
    }

    it.each(Object.entries(TRANSLATED))(
      'gives the events of %s, and shows tokens',
      async (path, requests) => {
        const turns = await compare(path, requests);
        for (const records of turns) expect(ofType(records, 'original').path).toBe(path);
        expect(JSON.parse(ofType(turns[0], 'original').body)).toEqual(requests[0]);
        const turn = analyseRecords(turns[0]);
        expect(tokensOf(turn).find(({ piece }) => piece === 'git')).toMatchObject({
          p: expect.any(Number),
          state: 'active',
        });
      },
    );

    it.each(Object.entries(UNTRANSLATED))('passes on what %s alone can answer', async (path, requests) => {
      for (const records of await compare(path, requests)) {
        expect(ofType(records, 'request').path).toBe(path);
        expect(ofType(records, 'note').code).toBe('not-translated');
      }
    });
  });
});

it.each([
  ['/v1/messages', MESSAGES_REQUEST, 'event: error\ndata: {"code":500}\n\n'],
  ['/v1/responses', RESPONSES_REQUEST, 'data: {"error":{"code":500}}\n\n'],
])('gives an error in the stream the form of %s', async (path, request, event) => {
  const server = await fakeServer('b9222', (response) =>
    response.writeHead(200, SSE).end('data: {"error":{"code":500}}\n\n'),
  );
  const { url } = await proxyTo(server.url, { translate: true });
  expect((await call(url, request, { path })).text).toBe(event);
});

const FINISH = 'data: {"choices":[{"finish_reason":"stop","delta":{}}]}\n\n';

it.each([
  ['a broken frame', `data: {"choices":[{"delta":{"cont\n\n${FINISH}`, 'no part of a reply'],
  ['a line that is no event', `<html>Bad Gateway</html>\n\n${FINISH}`, 'Bad Gateway'],
  ['an error line', 'error: {"code":500,"message":"out of memory"}\n\n', 'out of memory'],
  ['an error event', 'event: error\ndata: out of memory\n\n', 'out of memory'],
  ['no finish', `${contentEvent('a')}data: [DONE]\n\n`, 'before the reply was finished'],
])('gives the agent an error for %s', async (_name, stream, words) => {
  const server = await fakeServer('b9222', (response) => response.writeHead(200, SSE).end(stream));
  const { url } = await proxyTo(server.url, { translate: true });
  const anthropic = new Anthropic({ baseURL: url, apiKey: 'none', maxRetries: 0 });
  const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'none', maxRetries: 0 });
  await expect(anthropic.messages.stream(MESSAGES_REQUEST).finalMessage()).rejects.toThrow(words);
  await expect(openai.responses.stream(RESPONSES_REQUEST).finalResponse()).rejects.toThrow(words);
});
