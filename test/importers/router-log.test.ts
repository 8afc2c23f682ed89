import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Transcript } from '../../src/storage/reading/transcript';
import { call } from '../proxy/harness';
import { fixture, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedModelFile, scriptedRequest } from '../support/scripted-model';
import { tokensOf } from '../support/turns';

function turnsOf(text) {
  const file = join(scratchDir(), 'server.log');
  writeFileSync(file, text);
  const transcript = Transcript.open(file, { follow: false });
  return Array.from({ length: transcript.turnCount }, (_, index) => transcript.turn(index));
}

const LINES = readFileSync(fixture('current', 'b11549', 'server.log'), 'utf8')
  .trimEnd()
  .split('\n');
const shapes = (lines) =>
  turnsOf(lines.join('\n')).map((turn) => [tokensOf(turn).map(({ id, piece }) => [id, piece]), turn.message]);
const asJson = (line) =>
  JSON.stringify({ type: 'log', time: 1, level: 'debug', msg: `${line.replace(/^[\d.]+ [A-Z] /, '')}\n` });

test('--log-jsonl reads as the plain log does', () => {
  expect(shapes(LINES)[0][0]).toHaveLength(29);
  expect(shapes(LINES.map(asJson))).toEqual(shapes(LINES));
});

test('two models whose lines interleave keep their own tokens', () => {
  const own = '0.00.001.324 I srv          init: proxying';
  const mixed = LINES.flatMap((line) => [own, `[40001] ${line}`, `[ 9002] ${line}`]);
  expect(shapes([own, own, ...mixed])).toEqual([...shapes(LINES), ...shapes(LINES)]);
});

describeWith(['llama-9222'], 'a real router', () => {
  test('has its tokens read from its log', async () => {
    const models = scratchDir();
    copyFileSync(scriptedModelFile('prefers-space'), join(models, 'one.gguf'));
    const router = await startLlamaServer({ build: 9222, args: ['--models-dir', models, '-v'] });
    await call(router.url, scriptedRequest({ model: 'one' }));
    await expect.poll(router.log).toContain('[DONE]');
    // The router prints its own lines before it has passed on all of its model's.
    await expect.poll(() => turnsOf(router.log()).map(({ tokens }) => tokens.count)).toEqual([29]);
    expect(turnsOf(router.log())[0].calls[0].arguments).toEqual({ command: 'git checkout -f' });
  });
});
