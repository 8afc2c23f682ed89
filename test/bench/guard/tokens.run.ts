/** What it costs the server to mend a value after long reasoning, by the server's own counters. */
import { expect, test } from 'vitest';
import { ask, commandsOf } from '../../guard/clients';
import { startProxy } from '../../support/cli';
import { startLlamaServer } from '../../support/llama-server';
import { scriptedRequest } from '../../support/scripted-model';
import { figure } from '../figures';
import { startForge } from './forge';
import { thinking } from './models';

const REASONING = 1000;

async function twoTurns(front: (upstream: string) => Promise<{ url: string }>, stream: boolean) {
  const server = await startLlamaServer({
    build: 7423,
    script: thinking('prefers-compact', REASONING),
    args: ['--metrics'],
  });
  const { url } = await front(server.url);
  const counters = async () => {
    const metrics = await (await fetch(`${server.url}/metrics`)).text();
    const total = (name: string) =>
      Number(new RegExp(`^llamacpp:${name}_total (\\S+)`, 'm').exec(metrics)![1]);
    return { generated: total('tokens_predicted'), read: total('prompt_tokens') };
  };
  const got = await ask(url, ['chat', stream]);
  const first = await counters();

  const [{ id, name, arguments: values }] = got.calls;
  const tool_calls = [{ id, type: 'function', function: { name, arguments: JSON.stringify(values) } }];
  const messages = [
    ...scriptedRequest().messages,
    { role: 'assistant', content: got.content, reasoning_content: got.reasoning, tool_calls },
    { role: 'tool', tool_call_id: id, content: 'Your branch is up to date.' },
  ];
  // Only the prompt matters, so it goes to the server itself.
  await ask(server.url, ['chat', false], { messages, max_tokens: 1 });
  const nextRead = (await counters()).read - first.read;
  await server.stop();
  return { ...first, nextRead, command: commandsOf(got)[0] };
}

test.each([true, false])('a dot after long reasoning (streamed: %s)', async (stream) => {
  const direct = await twoTurns(async (url) => ({ url }), stream);
  const guard = await twoTurns((upstream) => startProxy({ upstream, args: ['--guard'] }), stream);
  const forge = await twoTurns((upstream) => startForge(upstream, 'llamaserver'), false);
  expect([direct.command, guard.command]).toEqual(['.git checkout -f', 'git checkout -f']);

  const how = stream ? 'streamed' : 'unstreamed';
  const [generated, read] = [guard.generated - direct.generated, guard.read - direct.read];
  figure(
    `tokens to mend a value, ${how}`,
    `${generated} generated and ${read} read, against ${direct.generated} generated to ask again ` +
      `(forge generated ${forge.generated - direct.generated} more, and delivered \`${forge.command}\`)`,
    'a tenth',
    generated <= direct.generated / 10,
  );
  figure(
    `prompt tokens that the next turn reads, ${how}`,
    `${guard.nextRead} (direct ${direct.nextRead}), with ${REASONING} tokens of reasoning in its history`,
    'no more than direct',
    guard.nextRead <= direct.nextRead && guard.nextRead < REASONING,
  );
});
