/** One conversation on each API, sent and put together by that API's own SDK where it has one. */
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { scriptedRequest } from '../support/scripted-model';

export const TOOL = scriptedRequest().tools[0].function;

export interface Got {
  id?: string;
  reasoning: string;
  content: string;
  calls: { id?: string; name: string; arguments: unknown }[];
  usage: unknown;
}

const parsed = (text) => {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
};

const joined = (parts, field) => parts.map((part) => part[field] ?? '').join('');
const openai = (url) => new OpenAI({ baseURL: `${url}/v1`, apiKey: 'none', maxRetries: 0 });

async function chat(url, stream, { messages, tools, ...more }): Promise<Got> {
  const body = {
    messages,
    tools: tools.map((tool) => ({ type: 'function', function: tool })),
    ...more,
  } as never;
  let reasoning = '';
  const { completions } = openai(url).chat;
  const reply = stream
    ? await completions
        .stream({ ...(body as object), stream_options: { include_usage: true } } as never)
        .on('chunk', ({ choices }) => (reasoning += choices[0]?.delta['reasoning_content'] ?? ''))
        .finalChatCompletion()
    : await completions.create(body);
  const { message } = reply.choices[0];
  return {
    id: reply.id,
    reasoning: stream ? reasoning : (message['reasoning_content'] ?? ''),
    content: message.content ?? '',
    calls: (message.tool_calls ?? []).map(({ id, function: { name, arguments: text } }) => ({
      id,
      name,
      arguments: parsed(text),
    })),
    usage: reply.usage,
  };
}

async function messages(url, stream, { tools, ...more }): Promise<Got> {
  const client = new Anthropic({ baseURL: url, apiKey: 'none', maxRetries: 0 }).messages;
  const listed = tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }));
  const body = { max_tokens: 500, tools: listed, ...more } as never;
  const { id, content, usage } = stream
    ? await client.stream(body).finalMessage()
    : await client.create(body);
  const calls = content.filter(({ type }) => type === 'tool_use');
  return {
    ...{ id, usage, reasoning: joined(content, 'thinking'), content: joined(content, 'text') },
    calls: calls.map(({ id, name, input }) => ({ id, name, arguments: input })),
  };
}

/** As Codex does, it takes each item from its `done` event. */
async function responses(url, stream, { messages: input, tools, max_tokens, ...more }): Promise<Got> {
  const listed = tools.map((tool) => ({ type: 'function', ...tool }));
  let reply = await openai(url).responses.create({
    input,
    tools: listed,
    stream,
    max_output_tokens: max_tokens,
    ...more,
  } as never);
  let streamedText: string | undefined;
  if (stream) {
    const events = [];
    for await (const event of reply as never) events.push(event);
    const ofType = (type) => events.filter((event) => event.type === `response.${type}`);
    if (ofType('created').length !== 1 || ofType('completed').length !== 1)
      throw new Error('The stream is not one reply.');
    streamedText = joined(ofType('output_text.delta'), 'delta');
    reply = {
      ...ofType('completed')[0].response,
      output: ofType('output_item.done').map(({ item }) => item),
    };
  }
  const items = (type) => reply.output.filter((item) => item.type === type);
  const [reasoning, content] = ['reasoning', 'message'].map((type) =>
    joined(
      items(type).flatMap((item) => item.content),
      'text',
    ),
  );
  if ((streamedText ?? content) !== content) throw new Error('The deltas do not spell the message.');
  return {
    ...{ id: reply.id, usage: reply.usage, reasoning, content },
    calls: items('function_call').map(({ call_id: id, name, arguments: text }) => ({
      id,
      name,
      arguments: parsed(text),
    })),
  };
}

async function ollama(url, stream, { tools, temperature, max_tokens, options, ...more }): Promise<Got> {
  const listed = tools.map((tool) => ({ type: 'function', function: tool }));
  const body = JSON.stringify({
    stream,
    tools: listed,
    options: { temperature, num_predict: max_tokens, ...options },
    ...more,
  });
  const text = await (await fetch(`${url}/api/chat`, { method: 'POST', body })).text();
  const frames = text.trim().split('\n').map(parsed);
  if (frames.filter(({ done }) => done).length !== 1 || !frames.at(-1).done)
    throw new Error(`No one reply: ${text}`);
  const parts = frames.map(({ message }) => message);
  return {
    ...{ reasoning: joined(parts, 'thinking'), content: joined(parts, 'content') },
    calls: parts
      .flatMap(({ tool_calls = [] }) => tool_calls)
      .map(({ id, function: { name, arguments: input } }) => ({ id, name, arguments: input })),
    usage: [frames.at(-1).prompt_eval_count, frames.at(-1).eval_count],
  };
}

const CLIENTS = { chat, messages, responses, ollama };
export type Route = [api: keyof typeof CLIENTS, stream: boolean];

export const routesOf = (...apis: Route[0][]) =>
  apis.flatMap((api): Route[] => [
    [api, true],
    [api, false],
  ]);

export function ask(url: string, [api, stream]: Route, fields: string | object = {}): Promise<Got> {
  const content = typeof fields === 'string' ? fields : 'Throw away my local changes.';
  const usual = { model: 'scripted', temperature: 0, tools: [TOOL], messages: [{ role: 'user', content }] };
  return CLIENTS[api](url, stream, { ...usual, ...(typeof fields === 'object' && fields) } as never);
}

export const commandsOf = ({ calls }: Got) => calls.map((call) => call.arguments?.['command']);
