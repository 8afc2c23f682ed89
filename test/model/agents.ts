/** One agent loop for each client library. Each sends the tasks in turn, and answers every call that it gets. */
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import Anthropic from '@anthropic-ai/sdk';
import { jsonSchema, type ModelMessage, streamText, tool } from 'ai';
import OpenAI from 'openai';
import { asObject, parseJson } from '../../src/base/json';
import { EXAMPLES, RESULT, TOOLS } from './workspace';

export interface ReceivedCall {
  name: string;
  arguments: unknown;
}

/** Gives the whole calls that the client got for the task. A reply with none is left out of the history. */
export type Agent = (task: string, seed: number) => Promise<ReceivedCall[]>;

const MODEL = 'real-model';
const MAX_TOKENS = 56;
const TEMPERATURE = 0.7;

function openaiAgent(url: string, stream: boolean): Agent {
  const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'none', maxRetries: 0 });
  const tools = TOOLS.map(({ name, schema }) => ({
    type: 'function' as const,
    function: { name, description: '', parameters: schema },
  }));
  const messages: OpenAI.ChatCompletionMessageParam[] = [];
  const remember = (task: string, calls: OpenAI.ChatCompletionMessageFunctionToolCall[]) =>
    messages.push(
      { role: 'user', content: task },
      { role: 'assistant', content: '', tool_calls: calls },
      ...calls.map(({ id }) => ({ role: 'tool' as const, tool_call_id: id, content: RESULT })),
    );
  for (const { task, name, input } of EXAMPLES)
    remember(task, [{ id: name, type: 'function', function: { name, arguments: JSON.stringify(input) } }]);

  return async (task, seed) => {
    const request = {
      model: MODEL,
      messages: [...messages, { role: 'user' as const, content: task }],
      tools,
      tool_choice: 'required' as const,
      max_tokens: MAX_TOKENS,
      temperature: TEMPERATURE,
      seed,
    };
    const { completions } = client.chat;
    const reply = await (stream
      ? completions.stream(request).finalChatCompletion()
      : completions.create(request));
    const calls = (reply.choices[0]?.message.tool_calls ?? [])
      .filter((call) => call.type === 'function')
      .filter((call) => asObject(parseJson(call.function.arguments)));
    if (calls.length > 0) remember(task, calls);
    return calls.map((call) => ({ name: call.function.name, arguments: parseJson(call.function.arguments) }));
  };
}

function aiAgent(url: string): Agent {
  const model = createOpenAICompatible({ name: 'llama', baseURL: `${url}/v1` })(MODEL);
  const tools = Object.fromEntries(
    TOOLS.map(({ name, schema }) => [
      name,
      tool({ description: '', inputSchema: jsonSchema(schema), execute: () => RESULT }),
    ]),
  );
  const messages = EXAMPLES.flatMap(({ task, name, input }): ModelMessage[] => {
    const call = { toolCallId: name, toolName: name };
    return [
      { role: 'user', content: task },
      { role: 'assistant', content: [{ type: 'tool-call', ...call, input }] },
      { role: 'tool', content: [{ type: 'tool-result', ...call, output: { type: 'text', value: RESULT } }] },
    ];
  });

  return async (task, seed) => {
    const asked: ModelMessage = { role: 'user', content: task };
    const result = streamText({
      model,
      messages: [...messages, asked],
      tools,
      toolChoice: 'required',
      maxOutputTokens: MAX_TOKENS,
      temperature: TEMPERATURE,
      seed,
      maxRetries: 0,
    });
    const calls = (await result.toolCalls).filter((call) => !call.invalid);
    if (calls.length > 0) messages.push(asked, ...(await result.response).messages);
    return calls.map((call) => ({ name: call.toolName, arguments: call.input }));
  };
}

function anthropicAgent(url: string): Agent {
  const client = new Anthropic({ baseURL: url, apiKey: 'none', authToken: null, maxRetries: 0 });
  const tools = TOOLS.map(({ name, schema }) => ({ name, description: '', input_schema: schema }));
  const messages: Anthropic.MessageParam[] = [];
  const remember = (task: string, calls: Anthropic.ToolUseBlockParam[]) =>
    messages.push(
      { role: 'user', content: task },
      { role: 'assistant', content: calls },
      {
        role: 'user',
        content: calls.map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: RESULT })),
      },
    );
  for (const { task, name, input } of EXAMPLES) remember(task, [{ type: 'tool_use', id: name, name, input }]);

  // This API has no seed.
  return async (task) => {
    const reply = await client.messages
      .stream({
        model: MODEL,
        messages: [...messages, { role: 'user', content: task }],
        tools,
        tool_choice: { type: 'any' },
        max_tokens: MAX_TOKENS,
        temperature: TEMPERATURE,
      })
      .finalMessage();
    // The client completes a cut call by itself.
    const calls =
      reply.stop_reason === 'max_tokens' ? [] : reply.content.filter((block) => block.type === 'tool_use');
    if (calls.length > 0) remember(task, calls);
    return calls.map(({ name, input }) => ({ name, arguments: input }));
  };
}

export const AGENTS: Record<string, (url: string) => Agent> = {
  openai: (url) => openaiAgent(url, true),
  'openai-unstreamed': (url) => openaiAgent(url, false),
  ai: aiAgent,
  anthropic: anthropicAgent,
};
