/** A chat server that sends a given reply and shows no tokens, as vLLM, LM Studio and mlx-lm do by default. */
import type { ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { SSE } from '../../proxy/harness';
import { startStandIn } from '../../support/stand-in';

export interface Reply {
  content?: string | null;
  tool_calls?: { id: string; type: string; function: { name: string; arguments: string } }[];
  /** In place of a reply: status 500, or an event once a stream has begun. */
  error?: string;
}

export const event = (data: unknown) => `data: ${JSON.stringify(data)}\n\n`;
const inPieces = (whole: string) => whole.match(/.{1,12}/gsu) ?? [];

export function sendReply(
  response: ServerResponse,
  { content, tool_calls: calls, error }: Reply,
  stream: boolean,
) {
  const head = { id: 'chatcmpl-1', created: 1, model: 'scripted' };
  const finish_reason = calls?.length ? 'tool_calls' : 'stop';
  const usage = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };
  const failure = error && { error: { code: 500, message: error, type: 'server_error' } };
  if (!stream) {
    const message = { role: 'assistant', content: content ?? null, tool_calls: calls };
    const whole = {
      ...head,
      object: 'chat.completion',
      choices: [{ index: 0, message, finish_reason }],
      usage,
    };
    response.writeHead(failure ? 500 : 200, { 'content-type': 'application/json' });
    return void response.end(JSON.stringify(failure || whole));
  }
  const chunk = (choices: object[], more = {}) =>
    event({ ...head, object: 'chat.completion.chunk', choices, ...more });
  const deltas = [
    { role: 'assistant' },
    ...inPieces(content ?? '').map((piece) => ({ content: piece })),
    ...(calls ?? []).flatMap(({ id, type, function: call }, index) => [
      { tool_calls: [{ index, id, type, function: { name: call.name, arguments: '' } }] },
      ...inPieces(call.arguments).map((piece) => ({
        tool_calls: [{ index, function: { arguments: piece } }],
      })),
    ]),
  ];
  response
    .writeHead(200, SSE)
    .write(deltas.map((delta) => chunk([{ index: 0, delta, finish_reason: null }])).join(''));
  if (failure) response.end(event(failure));
  else
    response.end(`${chunk([{ index: 0, delta: {}, finish_reason }])}${chunk([], { usage })}data: [DONE]\n\n`);
}

export const startChatServer = (replyTo: (request) => Reply) =>
  startStandIn(async (incoming, response) => {
    const body = await text(incoming);
    if (!incoming.url!.endsWith('/chat/completions')) return void response.writeHead(404).end();
    const request = JSON.parse(body);
    sendReply(response, replyTo(request), request.stream === true);
  });
