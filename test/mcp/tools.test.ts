/** `tokenscope mcp`, through the official client. */
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { CLI } from '../../scripts/paths';
import { runCli } from '../support/cli';
import { fixture, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';

const DOT = fixture('..', '..', 'media', 'demo', 'dot-prefix.tokens.jsonl');
const CAPTURE = fixture('released', 'stored', 'v2-compacted');

async function connect(cwd: string, args: string[] = [], env = {}) {
  await runCli(['--version']);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp', ...args], cwd, env }),
  );
  onTestFinished(() => client.close());
  const ask = async (name: string, input = {}) => {
    const { content, isError = false } = await client.callTool({ name, arguments: input });
    return { text: content[0].text, isError };
  };
  return { client, ask };
}

test('check and tokens tell of the stray dot in few words', async () => {
  const workspace = scratchDir();
  cpSync(DOT, join(workspace, 'dot.tokens.jsonl'));
  const { client, ask } = await connect(workspace);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['check', 'tokens', 'doctor']);
  expect(JSON.stringify(tools).length).toBeLessThan(2000);

  const checked = await ask('check', { path: 'dot.tokens.jsonl' });
  expect(checked.text).toMatch(/^1 fault in 1 turn\.\nTurn 1, finding `anomalous-prefix@.*Cause: grammar/);
  const { text } = await ask('tokens', { path: 'dot.tokens.jsonl' });
  expect(text).toMatch(/20 `.*\.` 2% <- the fault/);
  expect(text).toMatch(/97% \(masked\)/);
  expect(Math.max(text.length, checked.text.length)).toBeLessThan(800);
  expect(await ask('tokens', { path: 'dot.tokens.jsonl', turn: 2 })).toMatchObject({ isError: true });
  expect((await ask('doctor')).text).toContain('--upstream');
});

test('with no path it reads the capture that got a turn last', async () => {
  const root = scratchDir();
  cpSync(CAPTURE, join(root, 'a'), { recursive: true });
  mkdirSync(join(root, 'z'));
  cpSync(DOT, join(root, 'z', '2001-01-01T00-00-00-000Z-0001.tokens.jsonl'));
  const { ask } = await connect(scratchDir(), ['--captures', root]);
  expect((await ask('check')).text).toMatch(/ in 3 turns\./);
  expect((await ask('tokens', { turn: 2 })).text).toContain('<- the fault');
});

test('it reads the capture that `run` names', async () => {
  const { ask } = await connect(scratchDir(), [], { TOKENSCOPE_CAPTURE: CAPTURE });
  expect((await ask('check')).text).toMatch(/ in 3 turns\./);
});

test('it reads nothing outside the workspace, by any way', async () => {
  const [workspace, outside] = [scratchDir(), scratchDir()];
  const secret = join(outside, 'secret.tokens.jsonl');
  cpSync(DOT, secret);
  mkdirSync(join(workspace, 'capture'));
  symlinkSync(secret, join(workspace, 'capture', 'turn.tokens.jsonl'));
  symlinkSync(outside, join(workspace, 'link'));
  const { ask } = await connect(workspace);
  for (const path of [
    secret,
    '../x',
    join(outside, 'missing'),
    'capture',
    'link',
    'link/secret.tokens.jsonl',
  ])
    expect(await ask('check', { path })).toEqual({
      isError: true,
      text: expect.stringContaining('leads outside'),
    });

  const inHome = await connect(outside, [], { HOME: outside });
  expect((await inHome.ask('check', { path: secret })).text).toContain('leads outside');
});

describeWith(['llama-9222'], 'the doctor', () => {
  test('checks the server that it was started with, and no other', async () => {
    const { url } = await startLlamaServer({
      build: 9222,
      script: 'prefers-space',
      args: ['--dry-multiplier', '2'],
    });
    const { ask } = await connect(scratchDir(), ['--upstream', url]);
    expect((await ask('doctor')).text).toMatch(/found a fault.*dry_multiplier/s);
    expect(await ask('doctor', { upstream: url })).toMatchObject({ isError: true });
  });
});
