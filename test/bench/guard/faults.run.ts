/** How many faults never reach the agent: directly, through forge and through the guard. */
import { isDeepStrictEqual } from 'node:util';
import { describe, expect, test } from 'vitest';
import { ask, type Got, type Route } from '../../guard/clients';
import { guardedProxy } from '../../guard/harness';
import { startLlamaServer } from '../../support/llama-server';
import { startOllama } from '../../support/ollama';
import { figure } from '../figures';
import { type Fault, FURTHER, NAMED, requestOf } from './faults';
import { type Backend, startForge } from './forge';
import { TASK } from './models';
import { startChatServer } from './stand-in';

const OLLAMA_TEMPLATE = `{{- if .Tools }}<|im_start|>system
Tools: {{ .Tools }}<|im_end|>{{ end }}{{ $last := "" }}
{{- range .Messages }}{{ $last = .Content }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}<|im_end|>{{ end }}<|im_start|>assistant
{{ if eq $last "${TASK}" }}<|first|>{{ else }}<|again|>{{ end }}`;

async function serve({ server }: Fault): Promise<{ url: string; backend: Backend; stop?(): unknown }> {
  if ('first' in server) {
    const url = await startChatServer(({ messages }) =>
      messages.at(-1).content === TASK ? server.first : server.again,
    );
    return { url, backend: 'openai' };
  }
  const { build, script } = server;
  if (build === 'ollama')
    return { ...(await startOllama({ scripted: script }, OLLAMA_TEMPLATE)), backend: 'ollama' };
  return { ...(await startLlamaServer({ build, script })), backend: 'llamaserver' };
}

/** The right calls and no others, with no call's text beside them. */
const isRight = (got: Got | Error, { right }: Fault) =>
  !(got instanceof Error) &&
  !/[<{]/.test(got.content) &&
  isDeepStrictEqual(
    got.calls.map(({ name, arguments: values }) => ({ name, arguments: values })),
    right,
  );

/**
 * forge serves neither Responses nor Ollama's route, so it gets the same conversation on chat. It is asked unstreamed,
 * because it holds whole replies anyway, and OpenAI's SDK refuses its streams for their lack of a role.
 */
const forgeRoute = ([api]: Route): Route => [api === 'messages' ? api : 'chat', false];

async function score(fault: Fault) {
  const server = await serve(fault);
  const forge = await startForge(server.url, server.backend);
  const send = (url: string, route: Route, seed: number) => {
    const seeded = route[0] === 'ollama' ? { options: { seed } } : { seed };
    return ask(url, route, { ...requestOf(fault), ...(fault.sampled && seeded) }).catch(
      (error: Error) => error,
    );
  };
  try {
    let seed = 1;
    while (fault.sampled && seed < 200 && isRight(await send(server.url, fault.route, seed), fault)) seed++;
    return {
      direct: await send(server.url, fault.route, seed),
      forge: await send(forge.url, forgeRoute(fault.route), seed),
      guard: await send((await guardedProxy(server.url)).url, fault.route, seed),
    };
  } finally {
    await server.stop?.();
  }
}

const shown = (got: Got | Error) =>
  (got instanceof Error ? got.message : JSON.stringify([got.reasoning, got.content, ...got.calls])).slice(
    0,
    250,
  );

describe.each([
  { set: 'named faults', faults: NAMED, target: 'all', met: ({ guard }) => guard === NAMED.length },
  {
    set: 'further faults',
    faults: FURTHER,
    target: 'twice forge',
    met: ({ guard, forge }) => guard >= 2 * forge,
  },
])('$set', ({ set, faults, target, met }) => {
  const kept = { direct: 0, forge: 0, guard: 0 };

  test.for(faults)('$name', async (fault) => {
    const results = await score(fault);
    const rightBy = Object.keys(results).filter((way) => isRight(results[way], fault));
    for (const way of rightBy) kept[way]++;
    console.log(`${fault.name}: kept from the agent by ${rightBy.join(' and ') || 'none'}`);
    for (const [way, got] of Object.entries(results))
      if (!rightBy.includes(way)) console.log(`    ${way}: ${shown(got)}`);
    expect(rightBy, 'the fault shows without a guard').not.toContain('direct');
  });

  test('the score', () => {
    const measured = `${kept.guard} of ${faults.length} (forge ${kept.forge}, direct ${kept.direct})`;
    figure(`${set} that never reach the agent`, measured, target, met(kept));
  });
});
