import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import Anthropic from '@anthropic-ai/sdk';
import { generateText, jsonSchema, streamText, tool } from 'ai';
import { readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import OpenAI from 'openai';
import { afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { check, startProxy } from '../../src/app';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { readTurn } from '../support/turns';
import { startStandIn } from '../support/stand-in';

beforeEach(() => void vi.stubEnv('TMPDIR', scratchDir()));
afterEach(() => void vi.unstubAllEnvs());

async function start(upstream, options = {}) {
  const proxy = await startProxy({ upstream, ...options });
  onTestFinished(() => proxy.stop());
  return proxy;
}

const { tools } = scriptedRequest();
const { name, description, parameters } = tools[0].function;
const common = { model: 'scripted', temperature: 0 };
const said = (content) => [{ role: 'user' as const, content }];
const openai = (url) => new OpenAI({ baseURL: `${url}/v1`, apiKey: 'none', maxRetries: 0 });
const anthropic = (url) => new Anthropic({ baseURL: url, apiKey: 'none', authToken: null, maxRetries: 0 });
const chat = (task) => ({ ...common, messages: said(task), tools });
const response = (input) => ({
  ...common,
  input,
  tools: [{ type: 'function', name, description, parameters }],
});
const message = (task) => ({
  ...common,
  max_tokens: 100,
  messages: said(task),
  tools: [{ name, description, input_schema: parameters }],
});
const prompt = (url, task) => ({
  model: createOpenAICompatible({ name: 'llama', baseURL: `${url}/v1` })('scripted'),
  temperature: 0,
  maxRetries: 0,
  messages: said(task),
  tools: { [name]: tool({ description, inputSchema: jsonSchema(parameters) }) },
});

/** Each gives the response as its SDK has it. */
const CLIENTS = {
  chat: (url, task) => openai(url).chat.completions.create(chat(task)),
  'streamed chat': (url, task) => openai(url).chat.completions.stream(chat(task)).finalChatCompletion(),
  responses: (url, task) => openai(url).responses.create(response(task)),
  'streamed responses': async (url, task) => {
    for await (const event of await openai(url).responses.create({ ...response(task), stream: true }))
      if (event.type === 'response.completed') return event.response;
  },
  messages: (url, task) => anthropic(url).messages.create(message(task)),
  'streamed messages': (url, task) => anthropic(url).messages.stream(message(task)).finalMessage(),
  'AI SDK': async (url, task) => (await generateText(prompt(url, task))).response,
  'streamed AI SDK': (url, task) => streamText(prompt(url, task)).response,
};

describeWith(['llama-9222', 'llama-7423'], 'with a real server', () => {
  let healthy, faulty;
  beforeAll(async () => {
    [healthy, faulty] = await Promise.all([
      startLlamaServer({ build: 9222, script: 'prefers-space' }),
      startLlamaServer({ build: 7423, script: 'prefers-compact' }),
    ]);
  });

  it.each([false, true])(
    'each SDK gets its own turn while all ask at once (translate: %s)',
    async (translate) => {
      const proxy = await start(healthy.url, { translate });
      await Promise.all(
        Object.entries(CLIENTS).map(async ([client, ask]) => {
          const task = `This is the task of ${client}.`;
          const { id } = await ask(proxy.url, task);
          const turn = await proxy.turn(id);
          expect(turn, client).toMatchObject({ responseId: id, outcome: 'called', calls: [{ name }] });
          expect(readTurn(turn.file).request.body).toContain(task);
        }),
      );
      const turns = await proxy.turns({ tokens: true });
      expect(turns).toHaveLength(Object.keys(CLIENTS).length);
      expect({ turns }).toStrictEqual(await check(proxy.out, { tokens: true }));
    },
  );

  it('gives the fault, unless its rule is off', async () => {
    const rules = async (options) => {
      const proxy = await start(faulty.url, options);
      const { id } = await CLIENTS['streamed chat'](proxy.url, 'Throw away my local changes.');
      return (await proxy.turn(id)).findings.map(({ rule }) => rule);
    };
    expect(await rules({})).toContain('anomalous-prefix');
    expect(await rules({ disable: ['anomalous-prefix'] })).not.toContain('anomalous-prefix');
  });

  it('a stop just after a reply costs that turn nothing', async () => {
    const proxy = await start(healthy.url);
    const { id } = await CLIENTS.messages(proxy.url, 'Throw away my local changes.');
    await proxy.stop();
    expect(readTurn((await proxy.turn(id)).file).prompt).toContain('Throw away');
  });
});

describe('with a server that says what it is told to', () => {
  const event = (id, delta, finish_reason = null) =>
    `data: ${JSON.stringify({ id, choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
  const finish = (reply, id) => reply.end(`${event(id, {}, 'stop')}data: [DONE]\n\n`);

  /** It calls the tool `call` under the response ID `id`. With `hold`, the test ends the reply. */
  async function obedient() {
    const held: ServerResponse[] = [];
    const url = await startStandIn(async (request, reply) => {
      if (request.method !== 'POST') return void reply.writeHead(404).end();
      const { id, call, hold } = await json(request);
      const calls = [{ index: 0, id: 'call', type: 'function', function: { name: call, arguments: '{}' } }];
      reply.writeHead(200, { 'content-type': 'text/event-stream' }).write(event(id, { tool_calls: calls }));
      if (hold) held.push(reply);
      else finish(reply, id);
    });
    return { url, held };
  }

  /** Settles at the reply's first event. */
  async function ask({ url }, fields) {
    const body = JSON.stringify({ stream: true, messages: said(fields.call), ...fields });
    const reply = await fetch(`${url}/v1/chat/completions`, { method: 'POST', body });
    await reply.body.getReader().read();
  }

  const called = (turn) => turn.calls[0].name;

  it('waits for its own turn to end, and for no other', async () => {
    const server = await obedient();
    const proxy = await start(server.url);
    await ask(proxy, { id: 'slow', call: 'first', hold: true });
    const [slow, all] = [proxy.turn('slow'), proxy.turns()];
    await ask(proxy, { id: 'quick', call: 'second' });
    expect(called(await proxy.turn('quick'))).toBe('second');
    await expect(proxy.turn('other')).rejects.toThrow('No turn of this proxy has the response ID');
    finish(server.held[0], 'slow');
    expect(await slow).toMatchObject({ responseId: 'slow', outcome: 'called' });
    expect((await all).map(called)).toEqual(['first', 'second']);
  });

  it('never takes one turn for another that has the same ID', async () => {
    const server = await obedient();
    const proxy = await start(server.url);
    await ask(proxy, { id: 'same', call: 'first' });
    expect(called(await proxy.turn('same'))).toBe('first');
    await ask(proxy, { id: 'same', call: 'second', hold: true });
    const second = proxy.turn('same');
    finish(server.held[0], 'same');
    expect(called(await second)).toBe('second');
    expect(called(await proxy.turn('same'))).toBe('second');
    for (const call of ['third', 'fourth']) await ask(proxy, { id: 'same', call });
    await expect(proxy.turn('same')).rejects.toMatchObject({ code: 'not-possible' });
  });

  it('lists turns that have no ID, and leaves out an earlier run in its folder', async () => {
    const [{ url }, out] = [await obedient(), scratchDir()];
    const earlier = await start(url, { out });
    await ask(earlier, { id: 'old', call: 'first' });
    await earlier.turns();
    const proxy = await start(url, { out });
    expect(await proxy.turns()).toEqual([]);
    await ask(proxy, { call: 'second' });
    expect(await proxy.turns()).toMatchObject([{ responseId: null, calls: [{ name: 'second' }] }]);
    await expect(proxy.turn('old')).rejects.toMatchObject({ code: 'bad-input' });
    await expect(proxy.turn(undefined)).rejects.toMatchObject({ code: 'bad-input' });
  });

  it('a stop cuts an open turn, and whoever waits for it gets it', async () => {
    const proxy = await start((await obedient()).url);
    await ask(proxy, { id: 'open', call: 'first', hold: true });
    const turn = proxy.turn('open');
    await Promise.all([proxy.stop(), proxy.stop()]);
    expect(readTurn((await turn).file).end.reason).toBe('stopped');
  });

  it('rejects where a turn is lost, and still finds the others', async () => {
    const onProblem = vi.fn();
    const proxy = await start((await obedient()).url, { onProblem });
    await ask(proxy, { id: 'lost', call: 'first' });
    await proxy.turns();
    rmSync(proxy.out, { recursive: true });
    await ask(proxy, { id: 'kept', call: 'second' });
    expect(called(await proxy.turn('kept'))).toBe('second');
    rmSync(proxy.out, { recursive: true });
    writeFileSync(proxy.out, '');
    await ask(proxy, { id: 'unwritten', call: 'third' });
    await expect(proxy.turns()).rejects.toThrow('could not be recorded');
    await expect(proxy.turn('unwritten')).rejects.toThrow('could not be recorded');
    expect(onProblem).toHaveBeenCalledWith(expect.stringContaining('could not be recorded'));
  });

  it('records into a private folder of its own, and leaves none if it cannot start', async () => {
    const { url } = await obedient();
    const proxy = await start(url);
    const port = Number(new URL(proxy.url).port);
    await expect(startProxy({ upstream: url, port })).rejects.toMatchObject({ code: 'in-use' });
    expect(readdirSync(tmpdir()).map((folder) => join(tmpdir(), folder))).toEqual([proxy.out]);
    expect(statSync(proxy.out).mode & 0o777).toBe(0o700);
  });
});
