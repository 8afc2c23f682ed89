import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test, vi } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { proveFinding, recoverTurn } from '../../src/experiments/tasks';
import { writableTrace } from '../../src/app/writable-trace';
import { Transcript } from '../../src/storage/reading/transcript';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';

describeWith(['llama-7423'], 'asking again about a turn that Tokenscope did not record', () => {
  const saved = { log: '', pair: '' };
  let url: string;

  beforeAll(async () => {
    const server = await startLlamaServer({ build: 7423, script: 'prefers-compact', args: ['-v'] });
    url = server.url;
    const request = scriptedRequest({ n_probs: 5, timings_per_token: true });
    const reply = await fetch(`${url}/v1/chat/completions`, {
      method: 'POST',
      body: JSON.stringify(request),
    });
    saved.pair = JSON.stringify({ request, response: await reply.text() });
    // The log lags behind the reply.
    await vi.waitUntil(
      () => /request: +\{.*\n/.test(server.log()) && server.log().includes('total time'),
      20_000,
    );
    saved.log = server.log();
  });

  test.each(['log', 'pair'] as const)('a %s is recovered and proven in a copy', async (form) => {
    const file = join(scratchDir(), 'saved.txt');
    writeFileSync(file, saved[form]);
    const copy = writableTrace({ file, turn: 0 }, { bundled: join(ROOT, 'media'), copies: scratchDir() });
    const work = { upstream: { url }, signal: new AbortController().signal };
    await recoverTurn(copy, work);
    await proveFinding(copy, undefined, work);

    const turn = Transcript.open(copy, { follow: false }).turn(0);
    expect(turn.unknownTokens).toBe(0);
    expect(turn.findings).toContainEqual(
      expect.objectContaining({ rule: 'anomalous-prefix', cause: 'grammar', proven: true }),
    );
    expect(readFileSync(file, 'utf8')).toBe(saved[form]);
  });
});
