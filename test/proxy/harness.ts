import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type IncomingMessage, request, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import type { ProxyEvent } from '../../src/proxy/control/protocol';
import { type ListenerOptions, RecordingProxy } from '../../src/proxy/proxy';
import { fixture, scratchDir } from '../support/files';
import { startStandIn } from '../support/stand-in';

export const CHAT = '/v1/chat/completions';
export const SSE = { 'content-type': 'text/event-stream' };

export const recording = (name: string, file: string) => readFileSync(fixture('recordings', name, file));

export const readRecords = (file: string) =>
  readFileSync(file, 'utf8')
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

export const ofType = <T extends { type: string }>(records: T[], type: string) =>
  records.find((record) => record.type === type);

/** A proxy in this process, stopped when the test ends. */
export async function proxyTo(upstream: string, options: Partial<ListenerOptions> = {}) {
  const out = join(scratchDir(), 'capture');
  const events: ProxyEvent[] = [];
  const onEvent = (event: ProxyEvent) => events.push(event);
  const proxy = await RecordingProxy.start({ upstream, port: 0, out, onEvent, ...options });
  onTestFinished(() => proxy.stop());
  const files = (type: string) => events.flatMap((e) => (e.type === type && 'file' in e ? [e.file] : []));
  const turns = async (count: number) => {
    await expect.poll(() => files('turn-ended').length, { interval: 5 }).toBe(count);
    return files('turn-ended').sort().map(readRecords);
  };
  return { proxy, url: proxy.url, port: proxy.port, out, events, files, turns };
}

export interface Seen {
  url: string;
  headers: IncomingMessage['headers'];
  body: Buffer;
}

/** Answers /props and /slots from a recording, and every other route with `reply`. */
export async function fakeServer(name: string, reply: (response: ServerResponse, seen: Seen) => unknown) {
  const state = { name, seen: [] as Seen[], chats: () => state.seen.filter(({ url }) => url.includes(CHAT)) };
  const url = await startStandIn(async (incoming, response) => {
    const seen = { url: incoming.url ?? '', headers: incoming.headers, body: await buffer(incoming) };
    state.seen.push(seen);
    const route = /\/(props|slots|apply-template|tokenize|detokenize)(\?|$)/.exec(seen.url)?.[1];
    if (route === undefined) reply(response, seen);
    else if (state.name === '' || route.endsWith('tokenize')) response.writeHead(404).end();
    else if (route !== 'apply-template') response.end(recording(state.name, `${route}.json`));
    else response.end(JSON.stringify(JSON.parse(recording(state.name, 'slots.json').toString())[0]));
  });
  return Object.assign(state, { url });
}

interface CallOptions {
  path?: string;
  method?: string;
  headers?: Record<string, string>;
}

/** Sends a request and gives the reply once its head has come. */
export async function open(
  url: string,
  body: unknown,
  { path = CHAT, method = 'POST', headers }: CallOptions = {},
) {
  const bytes = body === undefined || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const outgoing = request(url, { path, method, headers, agent: false }).end(bytes);
  const [reply] = await once(outgoing, 'response');
  outgoing.on('error', () => undefined);
  return reply as IncomingMessage;
}

/** `text` is latin1, so comparing it compares bytes. */
export async function readAll(reply: IncomingMessage) {
  let text = '';
  reply.on('data', (chunk: Buffer) => (text += chunk.toString('latin1')));
  await new Promise((resolve) => reply.on('close', resolve));
  return { status: reply.statusCode, headers: reply.headers, text, complete: reply.complete };
}

export const call = async (...args: Parameters<typeof open>) => readAll(await open(...args));

/** Blanks what differs between any two runs: IDs, `created` and the values in `timings`. */
export function steady(text: string): string {
  return text
    .replace(/"id":"(chatcmpl-\w+|\w{32})"/g, '"id":""')
    .replace(/"(resp|rs|msg|fc|call)_\w{32}"/g, '""')
    .replace(/"(created|completed)_at":\d+/g, '"at":0')
    .replace(/"created":\d+/g, '"created":0')
    .replace(/"timings":\{[^}]*\}/g, (timings) => timings.replace(/:[\d.e+-]+|:null/g, ':0'));
}

export const contentEvent = (content: string) =>
  `data: ${JSON.stringify({ choices: [{ finish_reason: null, delta: { content } }] })}\n\n`;
