import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sendRequest } from '../../src/exchange/send';
import { recordLine } from '../../src/trace/records';
import { faultyRecords, flakyServer, longRequest, NEEDLE } from '../experiments/long-requests';
import { unzipFile } from '../report/harness';
import { runCli, startCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { readTurn, toolOf } from '../support/turns';

describeWith(['llama-7423', 'llama-9222'], 'on llama-server', () => {
  test('the founding bug is shrunk, and its report is run', async () => {
    const [old, fixed] = await Promise.all(
      ([7423, 9222] as const).map((build) => startLlamaServer({ build, script: 'prefers-compact' })),
    );
    const { messages, tools } = scriptedRequest();
    const call = {
      id: 'a',
      type: 'function',
      function: { name: 'read', arguments: '{"path":"payroll.txt"}' },
    };
    const request = scriptedRequest({
      tools: [toolOf('read', { path: { type: 'string' } }), ...tools],
      messages: [
        { role: 'system', content: 'You are careful.\nYou never guess.' },
        { role: 'user', content: 'What is in the payroll?' },
        { role: 'assistant', content: null, tool_calls: [call] },
        { role: 'tool', tool_call_id: 'a', content: 'Salaries' },
        { role: 'assistant', content: 'Salaries.' },
        ...messages,
      ],
    });
    const dir = scratchDir();
    const trace = await sendRequest({ upstream: old, body: JSON.stringify(request), out: { dir } });
    const [out, zip] = [join(dir, 'small.json'), join(dir, 'report.zip')];

    const shrunk = await runCli(['shrink', trace, '--upstream', old.url, '--out', out, '--json']);
    const json = JSON.parse(shrunk.stdout);
    expect(json).toMatchObject({ end: 'done', out, saved: trace, after: { faults: 5, trials: 5 } });
    const small = readFileSync(out, 'utf8');
    expect(JSON.parse(small)).toMatchObject({
      messages: [{ role: 'user' }],
      tools: [{ function: { name: 'execute_command' } }],
    });
    expect(readTurn(trace).experiments).toMatchObject([{ kind: 'shrink', request: small }]);

    const report = (server) => runCli(['report', trace, '--upstream', server.url, '--out', zip]);
    expect((await report(old)).stdout).toMatch(/none of your messages reproduced the fault in 20 of 20/);
    expect(unzipFile(zip)['report.md']).toContain('own words. **This request reproduced the fault');
    expect((await report(fixed)).stdout).toMatch(
      /did not reproduce the fault: 0 of 20 runs on another server than the turn’s had it. Add --full/,
    );
  });
});

function savedTurn() {
  const dir = scratchDir();
  const file = join(dir, 'turn.tokens.jsonl');
  writeFileSync(file, faultyRecords(longRequest('chat', 1)).map(recordLine).join(''));
  return { file, out: join(dir, 'small.json') };
}

test.skipIf(process.platform === 'win32')('Ctrl+C writes the best so far', async () => {
  const { file, out } = savedTurn();
  const { url } = await flakyServer(1, (body, count) => {
    if (count === 30) cli.child.kill('SIGINT');
    return Number(body.includes(NEEDLE));
  });
  const cli = await startCli(['shrink', file, '--upstream', url, '--out', out]);
  expect(await cli.closed).toBe(0);
  expect(cli.stdout()).toContain('It was cancelled');
  expect(readFileSync(out, 'utf8')).toContain(NEEDLE);
});

test('bad input spends no trial, and a fault that does not come again writes nothing', async () => {
  const { file, out } = savedTurn();
  const { url, bodies } = await flakyServer(1, () => 0);
  const shrink = (...more) => runCli(['shrink', file, '--upstream', url, '--out', ...more]);
  const refused = await Promise.all([
    shrink(file),
    shrink(join(out, 'no', 'x.json')),
    shrink(out, '--finding', 'x'),
    shrink(out, '--turn', '2'),
  ]);
  expect(refused.map(({ code }) => code)).toEqual([2, 2, 2, 2]);
  expect(bodies).toEqual([]);
  expect(await shrink(out)).toMatchObject({ code: 1, stdout: expect.stringContaining('did not come again') });
  expect(existsSync(out)).toBe(false);
});
