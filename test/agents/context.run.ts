/** An agent that is told the real context shortens its conversation in time. The server is a stand-in, to claim a long prompt. */
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import type { AgentId } from '../../src/app/agent-recipes';
import { fixture, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { startStandIn } from '../support/stand-in';
import { MEANT_COMMAND, PROGRAMS, shellValues } from './programs';
import { sandboxFor } from './sandbox';

const CALLS = 8;
/** The prompt grows to this, which nearly fills the small context. */
const LONG_PROMPT = 64_000;

/** `summarised` is the length of the prompt at which the agent asked for a summary, if it did. */
async function longRun(id: AgentId, context: number, args?: string[]) {
  const props = JSON.parse(readFileSync(fixture('recordings', 'b9222', 'props.json'), 'utf8'));
  props.default_generation_settings.n_ctx = context;
  const program = PROGRAMS[id];
  let [calls, prompt] = [0, 0];
  let summarised: number | undefined;
  const server = await startStandIn(async (request, reply) => {
    const body = await text(request);
    if (request.url === '/props') return void reply.end(JSON.stringify(props));
    if (!request.url!.includes('/chat/completions')) return void reply.writeHead(404).end();
    const { messages, tools = [] } = JSON.parse(body);
    const instructions = JSON.stringify([messages.at(-1), tools.length === 0 && messages[0]]);
    if (calls > 1 && /summar/i.test(instructions)) summarised ??= prompt;
    const goesOn = tools.length > 0 && summarised === undefined && calls++ < CALLS;
    prompt = goesOn ? (LONG_PROMPT * calls) / CALLS : 1000;
    // An agent stops a loop of equal calls.
    const values = JSON.stringify(shellValues(program, MEANT_COMMAND + ' --short'.repeat(calls)));
    const call = {
      index: 0,
      id: `call_${calls}`,
      type: 'function',
      function: { name: program.tool, arguments: values },
    };
    const delta = goesOn
      ? { content: 'Some words. '.repeat(2000), tool_calls: [call] }
      : { content: 'Done.' };
    const usage = { prompt_tokens: prompt, completion_tokens: 10, total_tokens: prompt + 10 };
    const timings = { cache_n: 0, prompt_n: prompt, predicted_n: 10 };
    const events = [
      { choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
      { choices: [{ index: 0, delta: {}, finish_reason: goesOn ? 'tool_calls' : 'stop' }], usage, timings },
    ].map((event) => JSON.stringify({ id: `reply-${calls}`, object: 'chat.completion.chunk', ...event }));
    reply.writeHead(200, { 'content-type': 'text/event-stream' });
    reply.end([...events, '[DONE]'].map((data) => `data: ${data}\n\n`).join(''));
  });
  const run = await sandboxFor(id).start(server, scratchDir(), ['--translate'], args);
  expect(run.code, run.stdout + run.stderr).toBe(0);
  return { summarised, output: run.stdout + run.stderr };
}

it.each(['claude-code', 'cline', 'codex', 'kilo', 'opencode', 'qwen-code'] as const)(
  '%s asks for a summary before a small context is full',
  async (id) => expect((await longRun(id, 65_536)).summarised).toBeLessThanOrEqual(LONG_PROMPT),
);

it('claude-code asks for none in a large context', async () => {
  expect((await longRun('claude-code', 200_000)).summarised).toBeUndefined();
});

// These two did not summarise within one task, so they are asked what they know.
it.each([
  ['openclaw', undefined, 'effectiveContext=65536'],
  ['pi', ['--list-models'], '65.5K'],
])('%s knows the context', async (id, args, said) => {
  expect((await longRun(id as AgentId, 65_536, args)).output).toContain(said);
});

it("hermes learns one slot's context from a real server, and refuses one so small", async () => {
  const server = await startLlamaServer({
    build: 9222,
    script: 'prefers-space',
    args: ['-c', '8192', '-np', '2'],
  });
  const { stdout, stderr } = await sandboxFor('hermes').start(server.url, scratchDir(), []);
  expect(stdout + stderr).toContain('context window of 4,096 tokens');
});
