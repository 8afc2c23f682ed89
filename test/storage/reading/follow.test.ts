import { appendFileSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterEach, expect, test, vi } from 'vitest';
import { Import } from '../../../src/importers/import';
import { Transcript } from '../../../src/storage/reading/transcript';
import { hermesCall, lines, pair, response } from '../../importers/helpers';
import { runCli, startCli } from '../../support/cli';
import { scratchDir } from '../../support/files';
import { readRecording } from '../../support/recordings';

const STREAM = readRecording('ik-2025-12-dot-prefix', 'chat-stream.sse');

afterEach(() => vi.restoreAllMocks());

function written(content) {
  const file = join(scratchDir(), 'growing.txt');
  writeFileSync(file, content);
  return file;
}

function goQuiet(file, transcript) {
  utimesSync(file, 1000, 1000);
  transcript.poll();
}

const turnsIn = (transcript) => Array.from({ length: transcript.turnCount }, (_, at) => transcript.turn(at));
const commandsIn = (transcript) => turnsIn(transcript).map(({ calls }) => calls[0]?.arguments.command);
const resultsIn = (transcript) =>
  turnsIn(transcript).map(({ text, tokens, findings }) => [
    text,
    tokens.count,
    findings.map(({ rule }) => rule),
  ]);

const DUMP = `token      1: '${hermesCall('ls')}'\ntoken      2: '<|im_end|>'\n`;
const LOG = readRecording('b7423-verbose-dot-prefix', 'server.log');
const cut = (text) => text.match(new RegExp(`[^]{1,${Math.ceil(text.length / 12)}}`, 'gu'));

/** Appends each part, with a quiet spell after it. Gives how many bytes the last half of the parts cost. */
function followParts(parts) {
  const file = written('');
  const transcript = Transcript.open(file, { wait: true });
  const push = vi.spyOn(Import.prototype, 'push');
  for (const [at, part] of parts.entries()) {
    if (at === parts.length / 2) push.mockClear();
    appendFileSync(file, part);
    expect(transcript.poll()).toBe(true);
    goQuiet(file, transcript);
    if (transcript.turnCount > 0) expect(transcript.turn(transcript.turnCount - 1).end).not.toBeNull();
  }
  return { file, transcript, read: push.mock.calls.reduce((sum, [chunk]) => sum + chunk.length, 0) };
}

test.each([
  ['a stream', cut(STREAM.repeat(3))],
  ['a log', cut(LOG)],
  ['a dump', cut(DUMP.repeat(5))],
  ['replies with no newline', Array(4).fill(JSON.stringify(response('ls')))],
])('%s that pauses anywhere ends as the whole does', (_, parts) => {
  const { file, transcript } = followParts(parts);
  expect(resultsIn(transcript)).toEqual(resultsIn(Transcript.open(file, { follow: false })));
});

test.each([
  ['a stream', STREAM],
  ['a log', LOG],
  ['a dump', DUMP],
  ['replies with no newline', JSON.stringify(response('ls'))],
])('%s is not read again after a quiet spell', (_, part) => {
  expect(followParts(Array(6).fill(part)).read).toBe(3 * Buffer.byteLength(part));
});

test('of many turns, few analyses are kept, and growth keeps the summaries', () => {
  const commands = Array.from({ length: 200 }, (_, at) => `echo ${at}`);
  const file = written(lines(...commands.map(pair)));
  const transcript = Transcript.open(file, { quietMs: Infinity });
  const first = transcript.analysis(0);
  expect(commandsIn(transcript)).toEqual(commands);
  expect(transcript.analysis(0)).not.toBe(first);
  appendFileSync(file, lines(pair('ls')));
  transcript.poll();
  expect([transcript.summariseNext(), transcript.summariseNext()]).toEqual([true, false]);
});

test('a file that is rotated, emptied or written anew is read from its start', () => {
  const file = written(lines(pair('a'), pair('b')));
  const transcript = Transcript.open(file);
  const next = () => {
    transcript.poll();
    return commandsIn(transcript);
  };
  renameSync(file, `${file}.1`);
  expect(next()).toEqual(['a', 'b']);
  expect(transcript.problem).toContain('no such file');
  writeFileSync(file, lines(pair('c')));
  expect(next()).toEqual(['c']);
  expect(transcript.problem).toBeNull();
  writeFileSync(file, lines(pair('d'), pair('e')));
  expect(next()).toEqual(['d', 'e']);
  writeFileSync(file, '');
  expect(next()).toEqual([]);
  appendFileSync(file, lines(pair('f')));
  expect(next()).toEqual(['f']);
});

test('gzip that is cut short gives what it has, and says so', () => {
  const packed = gzipSync(lines(...Array.from({ length: 500 }, (_, at) => pair(`echo ${at}`))));
  const transcript = Transcript.open(written(packed.subarray(0, packed.length / 2)), { follow: false });
  expect(transcript.turnCount).toBeGreaterThan(100);
  expect(transcript.turn(transcript.turnCount - 1).notes.map(({ code }) => code)).toContain('cut-gzip');
  expect(() => Transcript.open(written(packed.subarray(0, 30)), { follow: false })).toThrow('cut short');
  expect(
    Transcript.open(written(packed), { follow: false })
      .turn(499)
      .notes.map(({ code }) => code),
  ).not.toContain('cut-gzip');
});

test('a gzip bomb and an endless line are refused', async () => {
  const block = Buffer.alloc(2 ** 20, 'a');
  function* endless(chunk) {
    for (;;) yield chunk;
  }
  await expect(Transcript.fromStream('bomb', endless(gzipSync(block)))).rejects.toThrow('gzip bomb');
  await expect(Transcript.fromStream('line', endless(block))).rejects.toThrow('Line 1 is longer');
});

test('check --follow prints each turn once, as it ends', async () => {
  const file = written('');
  const cli = await startCli(['check', '--follow', '--json', file]);
  const printed = () =>
    cli
      .stdout()
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line).calls[0].arguments.command);
  for (const [at, text] of [lines(pair('ls')), STREAM].entries()) {
    appendFileSync(file, text);
    await cli.waitFor(`turn ${at + 1}`, () => printed().length > at || null);
  }
  cli.child.kill('SIGINT');
  expect(await cli.closed).toBe(1);
  expect(printed()).toEqual(['ls', '.git checkout -f']);
});

test('check --follow ends with its pipe, and refuses one with nothing in it', async () => {
  const { code, stdout } = await runCli(['check', '--follow', '-'], {
    stdin: lines(pair('ls'), pair('pwd')),
  });
  expect([code, stdout.match(/turn \d/g)]).toEqual([0, ['turn 1', 'turn 2']]);
  expect((await runCli(['check', '--follow', '-'], { stdin: 'Buy milk.' })).code).toBe(2);
});
