import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sendRequest } from '../../src/exchange/send';
import { AskedTurn } from '../../src/experiments/asked-turn';
import { proveAtToken } from '../../src/experiments/proof/at-token/ladder';
import { recover } from '../../src/experiments/recover';
import { TurnFile } from '../../src/experiments/turn-file';
import { attachGrammar, branchFrom } from '../../src/experiments/tasks';
import { runCli } from '../support/cli';
import { fixture, freePort, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { loadScript, scriptedRequest } from '../support/scripted-model';
import { readTurn } from '../support/turns';

const record = ({ url }, request) =>
  sendRequest({ upstream: { url }, body: JSON.stringify(request), out: { dir: scratchDir() } });

async function proveOn(options, request = scriptedRequest()) {
  const server = await startLlamaServer(options);
  const file = await record(server, request);
  const { stdout, stderr, code } = await runCli(['prove', file, '--upstream', server.url, '--json']);
  expect({ stderr, code }).toEqual({ stderr: '', code: 0 });
  return { proof: JSON.parse(stdout), turn: readTurn(file) };
}

function scriptWith(afterColon) {
  const script = loadScript('prefers-compact');
  script.next['":'] = afterColon;
  return script;
}

describeWith(['llama-7423'], 'the dot bug on b7423', () => {
  test.each([[[]], [['-v']]])('is the grammar, with flags %j', async (args) => {
    const { proof, turn } = await proveOn({ build: 7423, script: 'prefers-compact', args });
    expect(proof).toMatchObject({ cause: 'grammar', token: 20 });
    expect(proof.runs).toMatchObject([
      { faulty: true, text: expect.stringMatching(/^ "\.git checkout/) },
      { faulty: false, odds: 0, text: expect.stringMatching(/^"git checkout -f"\}<\|tool_call_end\|>/) },
      { faulty: false, odds: 0 },
    ]);
    expect(turn.findings[0]).toMatchObject({ rule: 'anomalous-prefix', cause: 'grammar', proven: true });
    expect(turn.experiments).toHaveLength(1);
  });

  test('is left open where a hot sampler could have picked the dot', async () => {
    const server = await startLlamaServer({ build: 7423, script: 'prefers-compact' });
    let file;
    for (let seed = 1; seed < 30 && !(file && readTurn(file).text.includes('.git')); seed++)
      file = await record(server, scriptedRequest({ temperature: 1, min_p: 0, top_p: 1, seed }));
    const { stdout } = await runCli(['prove', file, '--upstream', server.url]);
    expect(stdout).toContain('odds of the fault 2%');
    expect(stdout).toContain('Cause: unknown');
  });

  test('is not put on the model where a near tie falls the other way when it is asked again', async () => {
    const [server, rounded] = await Promise.all(
      [0.51, 0.49].map((p) =>
        startLlamaServer({ build: 7423, script: scriptWith({ '"': p, ' ".': 1 - p }), args: ['-v'] }),
      ),
    );
    const file = await record(server, scriptedRequest());
    const { stdout } = await runCli(['prove', file, '--upstream', rounded.url, '--json']);
    expect(JSON.parse(stdout)).toMatchObject({ cause: 'unknown', summary: expect.stringContaining('torn') });
    expect(readTurn(file).findings[0]).toMatchObject({ cause: 'grammar', proven: false });
  });

  test('a masked favourite that starts with the emitted token does not count as that token', async () => {
    const script = scriptWith({ ' "': 1 });
    script.next.f = { '"}}': 0.9, '"}': 0.1 };
    const { proof, turn } = await proveOn({ build: 7423, script, args: ['-v'] });
    expect(turn.findings).toMatchObject([{ rule: 'grammar-override', cause: 'grammar', proven: true }]);
    expect(proof.runs.map((run) => run.faulty)).toEqual([true, false, false]);
  });

  test('a branch goes on from the masked token, and from inside a character', async () => {
    const server = await startLlamaServer({ build: 7423, script: 'prefers-compact' });
    const file = await record(server, scriptedRequest());
    const work = { upstream: { url: server.url }, signal: new AbortController().signal };
    const from = (index) =>
      branchFrom(file, index, readTurn(file).tokens.detail(index).candidates[0].id, work);
    expect((await from(20)).runs[1].text).toMatch(/^"git checkout -f"\}/);
    expect((await from(6)).runs[1].text).toMatch(/^🧹<\/think>/u);
    expect(readTurn(file).experiments.map(({ kind }) => kind)).toEqual(['branch', 'branch']);
    await expect(branchFrom(file, 20, 99999, work)).rejects.toThrow('no candidate');
    expect(readTurn(await record(server, scriptedRequest())).calls).toMatchObject([
      { arguments: { command: '.git checkout -f' } },
    ]);
  });

  test('an attached grammar shows what a stock server hides', async () => {
    const [stock, verbose] = await Promise.all(
      [[], ['-v']].map((args) => startLlamaServer({ build: 7423, script: 'prefers-compact', args })),
    );
    const file = await record(stock, scriptedRequest());
    await expect(attachGrammar(file, 'root ::= (')).rejects.toThrow(/grammar/i);
    await attachGrammar(file, readTurn(await record(verbose, scriptedRequest())).grammar.text);
    expect(readTurn(file).findings[0]).toMatchObject({ cause: 'grammar' });
    expect(readTurn(file).tokens.at(1).state).toBe('waiting');
  });
});

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `other causes on b${build}`, () => {
    test('a model that prefers the dot, with one to copy', async () => {
      const request = scriptedRequest();
      request.messages[0].content += ' Last time you ran .git checkout -f and it failed.';
      const { proof } = await proveOn({ build, script: scriptWith({ ' ".': 0.9, ' "': 0.1 }) }, request);
      expect(proof.cause).toBe('model');
      expect(proof.summary).toContain('already holds');
      expect(proof.runs[2]).toMatchObject({ faulty: true, odds: 1 });
    });

    test('a penalty on a token that came before', async () => {
      const script = scriptWith({ ' "': 0.7, ' ".': 0.3 });
      script.markers.push(' "');
      const request = scriptedRequest({ presence_penalty: 3, repeat_last_n: 512 });
      request.messages[0].content = 'Throw away my "local changes".';
      const { proof, turn } = await proveOn({ build, script }, request);
      expect(proof.cause).toBe('sampler');
      expect(proof.summary).toContain('presence_penalty');
      expect(proof.runs.map((run) => run.faulty)).toEqual([true, true, false]);
      expect(turn.findings[0]).toMatchObject({ cause: 'sampler', proven: true });
    });
  });
}

test('prove says why it cannot run', async () => {
  const port = await freePort();
  const prove = (file) => runCli(['prove', file, '--upstream', `127.0.0.1:${port}`]);
  const healthy = await prove(fixture('recordings', 'b9222', 'chat-stream.sse'));
  expect(healthy).toMatchObject({ code: 2, stderr: expect.stringContaining('nothing to prove') });
  const noRequest = await prove(fixture('recordings', 'ik-2025-12-dot-prefix', 'chat-stream.sse'));
  expect(noRequest).toMatchObject({ code: 2, stderr: expect.stringContaining('does not hold the request') });
  expect((await prove(join(scratchDir(), 'none'))).stderr).toContain('Cannot read');
});

describeWith(['llama-9222'], 'tokens that a reasoning budget forces', () => {
  test('are not put down to the grammar', async () => {
    const args = ['--reasoning-budget', '2', '--reasoning-budget-message', ' Enough.'];
    const server = await startLlamaServer({ build: 9222, script: 'prefers-space', args });
    const file = await record(server, scriptedRequest());
    const context = { upstream: server, signal: new AbortController().signal };
    const asked = new AskedTurn(new TurnFile(file).writableTurn(), context);
    await recover(asked);
    const { text, tokens, findings } = asked.turn;
    const token = tokens.indexAt(text.indexOf(' Enough.'));
    // The rules leave such a token alone, so the finding is made here.
    const finding = { rule: 'made-up', token, cause: 'unknown', range: null, call: null, argument: null };
    Object.assign(asked.turn, { findings: [...findings, finding] });
    const { proof } = await proveAtToken(asked.open, finding, context);
    expect(proof.record).toMatchObject({
      cause: 'unknown',
      summary: expect.stringContaining('reasoning budget'),
    });
  });
});
