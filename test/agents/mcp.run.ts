/** A real agent starts `tokenscope mcp`, and reads a finding with it. */
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { CLI } from '../../scripts/paths';
import { runCli, startProxy } from '../support/cli';
import { fixture } from '../support/files';
import { TASK } from './programs';
import { sandboxFor } from './sandbox';
import { startCaller } from './steps';

it('Claude Code reads the stray dot, and then its own run', async () => {
  const sandbox = sandboxFor('claude-code');
  const demo = fixture('..', '..', 'media', 'demo', 'dot-prefix.tokens.jsonl');
  sandbox.saveInProject('dot.tokens.jsonl', readFileSync(demo, 'utf8'));
  const calls = [
    ['mcp__tokenscope__tokens', { path: 'dot.tokens.jsonl' }],
    ['mcp__tokenscope__check', {}],
  ];
  const proxy = await startProxy({
    upstream: await startCaller(calls.map((call) => ({ call })) as never),
    args: ['--translate'],
  });
  const tokenscope = { command: process.execPath, args: [CLI, 'mcp', '--captures', proxy.dir] };
  const config = JSON.stringify({ mcpServers: { tokenscope } });
  const run = await sandbox.follow(proxy.url, 'caller', [
    '-p',
    TASK,
    '--mcp-config',
    config,
    '--allowedTools',
    'mcp__tokenscope',
  ]);
  expect(run.code, run.stdout + run.stderr).toBe(0);
  await proxy.waitForTurns(proxy.turnFiles().length);
  const { turns } = JSON.parse((await runCli(['check', proxy.dir, '--json'])).stdout);
  expect(turns.flatMap((turn) => turn.calls.map(({ result }) => result))).toEqual([
    expect.stringContaining('<- the fault'),
    expect.stringContaining('No fault in what could be checked'),
  ]);
});
