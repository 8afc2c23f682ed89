import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { beforeAll, expect, it } from 'vitest';
import { repeat } from '../../src/app/experiments/repeat';
import { Transcript } from '../../src/storage/reading/transcript';
import { call, proxyTo } from '../proxy/harness';
import { MESSAGES_REQUEST } from '../proxy/requests';
import { runCli, startCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { startStandIn } from '../support/stand-in';

function fileWith(content: unknown): string {
  const file = join(scratchDir(), 'input.json');
  writeFileSync(file, JSON.stringify(content));
  return file;
}

const savedWith = (file: string) => Transcript.open(file, { follow: false }).turn(0).experiments;

describeWith(['llama-7423', 'llama-9222'], 'repeat', () => {
  let broken: string, sound: string;
  beforeAll(async () => {
    broken = (await startLlamaServer({ build: 7423, script: 'prefers-compact' })).url;
    sound = (await startLlamaServer({ build: 9222, script: 'prefers-compact' })).url;
  });

  async function capture(...requests) {
    const { url, turns, files, out } = await proxyTo(broken);
    for (const request of requests)
      await call(url, request, request.system ? { path: '/v1/messages' } : undefined);
    await turns(requests.length);
    return { out, files: files('turn-ended').sort() };
  }

  it('saves the joint rate of a capture with the turn that the editor shows', async () => {
    const { out, files } = await capture(scriptedRequest(), MESSAGES_REQUEST);
    const setting = { upstream: { url: broken }, signal: new AbortController().signal };
    await repeat.run(files[1], { times: 3, capture: out }, setting);
    expect(savedWith(files[1])).toMatchObject([
      { summary: expect.stringContaining('Over 2 requests'), runs: [{ faults: 6, trials: 6 }] },
    ]);
  });

  it('compares two servers on a capture, and saves each turn’s share', async () => {
    const { out, files } = await capture(scriptedRequest(), MESSAGES_REQUEST);
    const args = ['repeat', out, '--upstream', broken, '--upstream', sound, '--times', '3', '--json'];
    const { code, stdout, stderr } = await runCli(args);
    expect(stderr).toMatch(/^Running 12 trials of 2 requests/);
    expect(JSON.parse(stdout)).toMatchObject({
      arms: [
        { upstream: broken, trials: 6, faults: 6, interval: [expect.closeTo(0.61), 1] },
        { upstream: sound, trials: 6, faults: 0, interval: [0, expect.closeTo(0.39)], findings: [] },
      ],
      better: 1,
      saved: files,
    });
    expect(JSON.parse(stdout).arms[0].findings).toContainEqual(
      expect.objectContaining({ rule: 'anomalous-prefix', faults: 6 }),
    );
    const runs = [
      { faults: 3, trials: 3 },
      { faults: 0, trials: 3 },
    ];
    for (const file of files) expect(savedWith(file)).toMatchObject([{ kind: 'repeat', runs }]);
    expect(code).toBe(0);
    expect(stdout).not.toContain('Warning');
  });

  it.each([
    ['repeat', '--times', '2'],
    ['shrink', '--out', 'small.json'],
  ])('%s warns on another server than the turn’s', async (command, ...flags) => {
    const [file] = (await capture(scriptedRequest())).files;
    await runCli([command, file, '--upstream', sound, ...flags], { cwd: scratchDir() });
    expect(savedWith(file)).toMatchObject([
      { summary: expect.stringMatching(/not the server that made the turn.*b1-/) },
    ]);
  });

  it('draws fresh seeds for a bare request that fixes one', async () => {
    const stdin = JSON.stringify(scriptedRequest({ temperature: 0.8, seed: 1 }));
    const { stdout } = await runCli(['repeat', '-', '--upstream', broken, '--times', '50', '--json'], {
      stdin,
    });
    const result = JSON.parse(stdout);
    // The fault comes 7 times in 10, so all 50 agree once in 50 million runs.
    expect(result.arms[0].faults).toBeGreaterThan(0);
    expect(result.arms[0].faults).toBeLessThan(50);
    expect(result).not.toHaveProperty('better');
  });

  it('compares a request without and with a setting', async () => {
    const file = fileWith(scriptedRequest({ max_tokens: 20 }));
    const { stdout } = await runCli([
      'repeat',
      file,
      '--upstream',
      sound,
      '--times',
      '5',
      '--set',
      'max_tokens=99',
    ]);
    expect(stdout).toContain(`B: ${sound} with \`max_tokens: 99\`\n  any fault: 0 of 5`);
    expect(stdout).toContain('B is better. Trials with a fault: A 5 of 5');
  });

  it('saves the results of an imported turn in a copy, and leaves out dismissed findings', async () => {
    const request = scriptedRequest();
    const file = fileWith({
      ...request,
      messages: [...request.messages, { role: 'assistant', content: 'Done.' }],
    });
    const args = [
      'repeat',
      file,
      '--upstream',
      broken,
      '--times',
      '2',
      '--json',
      '--dismiss',
      'anomalous-prefix',
    ];
    const { saved, arms } = JSON.parse((await runCli(args, { env: { XDG_DATA_HOME: scratchDir() } })).stdout);
    expect(arms[0].findings.map(({ rule }) => rule)).not.toContain('anomalous-prefix');
    expect(savedWith(saved[0])).toMatchObject([{ kind: 'repeat', runs: [{ trials: 2 }] }]);
  });

  it('as an experiment, keeps what it has when it is cancelled', async () => {
    const [file = ''] = (await capture(scriptedRequest())).files;
    const cancel = new AbortController();
    const onProgress = (message: string) => message.startsWith('4 of') && cancel.abort();
    const setting = { upstream: { url: broken }, signal: cancel.signal, onProgress };
    const { record, summary } = await repeat.run(file, { times: 50, other: { url: sound } }, setting);
    expect(summary).toMatch(/^These trials do not show .* Stopped after 4 of 100 trials: Cancelled\.$/);
    expect(record?.runs).toMatchObject([
      { faults: 2, trials: 2 },
      { faults: 0, trials: 2 },
    ]);
    expect(savedWith(file)).toEqual([record]);
  });
});

it.skipIf(process.platform === 'win32')('prints its results after Ctrl+C', async () => {
  let asked = 0;
  const url = await startStandIn(async (request, response) => {
    await buffer(request);
    if (request.url !== '/v1/chat/completions') response.writeHead(404).end();
    else if (++asked <= 2) response.end('{"choices":[{"finish_reason":"stop","message":{"content":""}}]}');
  });
  const cli = await startCli([
    'repeat',
    fileWith(scriptedRequest()),
    '--upstream',
    url,
    '--times',
    '9',
    '--json',
  ]);
  await cli.waitFor('the third trial', () => asked === 3);
  cli.child.kill('SIGINT');
  expect(await cli.closed).toBe(2);
  expect(JSON.parse(cli.stdout()).arms).toMatchObject([{ trials: 2, faults: 2, outcomes: { empty: 2 } }]);
});

it.each([
  [{ choices: [{ message: { content: 'Hi' } }] }, [], 'holds no request'],
  [scriptedRequest(), ['--times', '0'], 'whole number'],
  [scriptedRequest(), [], 'Cannot reach'],
])('says why it cannot run (%#)', async (content, more, why) => {
  const url = await startStandIn((_, response) => response.destroy());
  const result = await runCli(['repeat', fileWith(content), '--upstream', url, '--times', '2', ...more]);
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(why) });
});
