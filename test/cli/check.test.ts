import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli';
import { fixture, scratchDir } from '../support/files';

const BUGGY = fixture('recordings', 'b7423-verbose-dot-prefix', 'chat-stream.sse');
const HEALTHY = fixture('recordings', 'b9222', 'chat-stream.sse');

test('--json --tokens has the public fields, and findings exit 1', async () => {
  const { code, stdout } = await runCli(['check', BUGGY, '--json', '--tokens']);
  const [turn] = JSON.parse(stdout).turns;
  expect(code).toBe(1);
  expect(turn).toMatchObject({
    id: 'chat-stream.sse',
    dialect: 'kimi-k2',
    calls: [{ name: 'execute_command', arguments: { command: '.git checkout -f' } }],
  });
  expect(turn.findings[0]).toMatchObject({
    rule: 'anomalous-prefix',
    severity: 'error',
    cause: 'grammar',
    token: 20,
  });
  expect(turn.tokens).toHaveLength(29);
  expect(turn.tokens[20]).toMatchObject({
    index: 20,
    id: 286,
    text: ' ".',
    p: 0.02,
    origin: 'observed',
    grammar: { state: 'active' },
  });
  expect(turn.tokens[10]).toMatchObject({ id: null, text: null, p: null, origin: 'withheld' });
});

test('healthy standard input exits 0, with no tokens unless asked', async () => {
  const { code, stdout } = await runCli(['check', '-', '--json'], { stdin: readFileSync(HEALTHY) });
  expect(code).toBe(0);
  expect(JSON.parse(stdout).turns[0]).not.toHaveProperty('tokens');
});

test('an input that cannot be read exits 2, and costs only itself', async () => {
  const folder = scratchDir();
  writeFileSync(join(folder, 'notes.txt'), 'Buy milk.');
  const { code, stdout, stderr } = await runCli([
    'check',
    join(folder, 'gone'),
    join(folder, 'notes.txt'),
    folder,
    BUGGY,
  ]);
  expect(code).toBe(2);
  expect(stderr).toMatch(/no such file[^]*Nothing in it is recognisable[^]*holds no/);
  expect(stdout).toContain('starts with a stray');
});

test('bad usage exits 2', async () => {
  expect((await runCli(['check', '--jason', BUGGY])).code).toBe(2);
});

test('a model’s escape codes do not reach the terminal', async () => {
  const stdin = readFileSync(BUGGY, 'utf8').replaceAll('" checkout"', '" \\u001b[2J"');
  const { stdout } = await runCli(['check', '-', '--tokens'], {
    stdin: stdin.replaceAll(/"bytes":\[32,99[^\]]*\],/g, ''),
  });
  expect(stdout).toContain('<U+001B>[2J');
  expect(stdout).not.toContain('\u001b');
});
