import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DEMO } from '../../scripts/paths';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startReceiver } from './receiver';

const RUN = join(DEMO, '..', 'run.tokens.jsonl');

test("a turn is a span under the agent's own, even one that was not sampled", async () => {
  const [trace, parent] = ['ab'.repeat(16), 'cd'.repeat(8)];
  const file = join(scratchDir(), 'turn.tokens.jsonl');
  const header = `"type":"header","traceparent":"00-${trace}-${parent}-00"`;
  writeFileSync(file, readFileSync(DEMO, 'utf8').replace('"type":"header"', header));
  const receiver = await startReceiver();
  const { code, stdout } = await runCli(['check', file, '--json', '--otlp', receiver.url]);
  const [{ findings, cache }] = JSON.parse(stdout).turns;
  expect(code).toBe(1);
  expect(receiver.spans()).toMatchObject([
    {
      trace,
      parent,
      name: expect.stringMatching(/^chat /),
      attributes: {
        'gen_ai.provider.name': 'ik_llama.cpp',
        'gen_ai.usage.input_tokens': cache.prompt,
        'gen_ai.usage.cache_read.input_tokens': cache.reused,
        'tokenscope.trace.file': 'turn.tokens.jsonl',
        'tokenscope.causes': ['grammar'],
      },
      events: findings.map(({ rule }: { rule: string }) => ({ 'gen_ai.evaluation.name': rule })),
    },
  ]);
});

test('the conversation is sent only when asked for', async () => {
  const [plain, full] = [await startReceiver(), await startReceiver()];
  const { stdout } = await runCli(['check', RUN, '--json', '--otlp', plain.url]);
  await runCli(['check', RUN, '--otlp', full.url, '--otlp-content']);
  const turns: { findings: { message: string }[]; calls: { arguments: object }[] }[] =
    JSON.parse(stdout).turns;
  const messages = turns.flatMap(({ findings }) => findings.map(({ message }) => message));
  const values = turns
    .flatMap(({ calls }) => calls.flatMap((call) => Object.values(call.arguments)))
    .filter((value) => /^[\w ./-]{8,}$/.test(value));
  expect(Math.min(messages.length, values.length)).toBeGreaterThan(0);
  for (const text of [...messages, ...values, 'gen_ai.input.messages']) {
    expect(plain.bytes()).not.toContain(text);
    expect(full.bytes()).toContain(text);
  }
  expect([plain.spans().length, full.spans().length]).toEqual([turns.length, turns.length]);
});

test('--follow sends its turns before it ends', async () => {
  const receiver = await startReceiver();
  await runCli(['check', '-', '--follow', '--otlp', receiver.url], { stdin: readFileSync(DEMO) });
  expect(receiver.spans()).toMatchObject([{ attributes: { 'tokenscope.causes': ['grammar'] } }]);
});

test('a receiver that refuses is told of once, and the exit code is still about the turns', async () => {
  const { url } = await startReceiver(401);
  const { code, stderr } = await runCli(['check', DEMO, DEMO, '--otlp', url]);
  expect([code, stderr]).toEqual([1, `tokenscope: Spans could not be sent to ${url}: Unauthorized\n`]);
});

test.each([
  [['--otlp', 'localhost:4318'], 'Give an OTLP/HTTP address'],
  [['--otlp-content'], '--otlp-content needs --otlp'],
])('%j is refused', async (flags, message) => {
  expect(await runCli(['check', DEMO, ...flags])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});
