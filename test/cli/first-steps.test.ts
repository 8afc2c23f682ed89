/** What the command line says after a newcomer's mistakes. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { runCli, startProxy } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedModelFile, scriptedRequest } from '../support/scripted-model';
import { readTurn } from '../support/turns';

function onTerminal() {
  const preload = join(scratchDir(), 'terminal.cjs');
  writeFileSync(preload, 'process.stderr.isTTY = true;');
  return { NODE_OPTIONS: `--require ${preload}` };
}

async function sendTo(url: string) {
  const [request, out] = ['request.json', 'turn.tokens.jsonl'].map((name) => join(scratchDir(), name));
  writeFileSync(request, JSON.stringify(scriptedRequest()));
  await runCli(['send', request, '--upstream', url, '--out', out]);
  return out;
}

test('a model file is no transcript, though it holds markers', async () => {
  const { code, stderr } = await runCli(['check', scriptedModelFile('prefers-compact')]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('It is a binary file')]);
});

test('an agent that gives up is a finding only if the server never answered anything', () => {
  const end = { type: 'end', reason: 'client-left' };
  const silent = { type: 'note', code: 'server-unknown', message: 'No answer in time.' };
  expect(analyseRecords([end]).findings).toEqual([]);
  expect(analyseRecords([silent, end]).findings).toMatchObject([
    { rule: 'server-error', evidence: [silent.message] },
  ]);
});

describeWith(['llama-7423', 'llama-9222'], 'with a server', () => {
  test('on a terminal, the proxy says where to point the agent and whether the server is there', async () => {
    const server = await startLlamaServer({ build: 9222, script: 'prefers-space' });
    const up = await startProxy({ upstream: server.url, env: onTerminal() });
    await expect.poll(up.stderr).toContain('The grammar is hidden');
    expect(up.stderr()).toContain(`Point your agent at ${up.url}/v1`);
    expect(up.stderr()).toContain(`tokenscope check --follow ${up.dir}\n`);
    await server.stop();
    const down = await startProxy({ upstream: server.url, env: onTerminal() });
    await expect.poll(down.stderr).toContain('Warning: Cannot reach the server');
  });

  test('a server with no templates is told to use them', async () => {
    const server = await startLlamaServer({ build: 9222, script: 'prefers-space', args: ['--no-jinja'] });
    const [{ advice }] = readTurn(await sendTo(server.url)).findings;
    expect(advice).toBe('Restart llama-server with `--jinja`.');
  });

  test('a proof says so when it ran on another build, and names the character that the grammar wanted', async () => {
    const [own, other] = await Promise.all(
      ([7423, 9222] as const).map((build) =>
        startLlamaServer({ build, script: 'prefers-compact', env: { LLAMA_SERVER_SLOTS_DEBUG: '1' } }),
      ),
    );
    const trace = await sendTo(own.url);
    expect(readTurn(trace).findings[0].evidence).toContain('Only the character `␣` fits there.');
    const proof = async (url: string) =>
      JSON.parse((await runCli(['prove', trace, '--upstream', url, '--json'])).stdout);
    expect((await proof(own.url)).summary).not.toContain('not the server that made the turn');
    expect(await proof(other.url)).toMatchObject({
      cause: 'grammar',
      summary: expect.stringContaining('not the server that made the turn'),
    });
  });
});
