import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { ROOT } from '../../../scripts/paths';
import { addExperiment } from '../../../src/experiments/tasks';
import { TurnFile } from '../../../src/experiments/turn-file';
import { readTurn, writableTrace } from '../../../src/app/writable-trace';
import { isKept, setKept } from '../../../src/storage/captures/kept';
import { currentPath } from '../../../src/storage/captures/names';
import { tidyCapture } from '../../../src/storage/captures/tidy';
import { Transcript } from '../../../src/storage/reading/transcript';
import { scratchDir } from '../../support/files';
import { experiment, HOUR_MS, noteLine, TRACE, turnIn, UNENDED } from './turns';

const NOW = { olderThanMs: 0 };
const unpacked = (file: string) => gunzipSync(readFileSync(`${file}.gz`)).toString();
const summaries = (file: string) =>
  readTurn({ file, turn: 0 }).records.flatMap((record) =>
    record.type === 'experiment' ? record.summary : [],
  );

it('compresses a finished turn, with its privacy, its time and its marker', async () => {
  const folder = scratchDir();
  const file = turnIn(folder, 1);
  const before = statSync(file);
  await setKept(file, true);
  expect(await tidyCapture(folder, NOW)).toMatchObject({ compressed: [file], problems: [] });
  expect(readdirSync(folder).sort()).toEqual([`${basename(file)}.gz`, `${basename(file)}.keep`]);
  expect(unpacked(file)).toBe(TRACE);
  expect(statSync(`${file}.gz`).mode & 0o777).toBe(0o600);
  expect(statSync(`${file}.gz`).mtimeMs).toBeCloseTo(before.mtimeMs, 0);
  expect(isKept(`${file}.gz`)).toBe(true);
  await setKept(`${file}.gz`, false);
  expect(isKept(file)).toBe(false);
});

it('leaves a turn that is young, busy or unended, unless it was abandoned', async () => {
  const folder = scratchDir();
  turnIn(folder, 1, TRACE, 0);
  const busy = turnIn(folder, 2);
  turnIn(folder, 3, UNENDED + noteLine('\n{"type":"end"}'));
  const abandoned = turnIn(folder, 4, UNENDED, 25 * HOUR_MS);
  const result = await tidyCapture(folder, { olderThanMs: HOUR_MS / 2, busy: (file) => file === busy });
  expect(result.compressed).toEqual([abandoned]);
});

it('recovers from a crash at any step, and never writes through a link', async () => {
  const [folder, outside] = [scratchDir(), join(scratchDir(), 'mine')];
  const [locked, twinned, linked] = [turnIn(folder, 1), turnIn(folder, 2), turnIn(folder, 3)];
  writeFileSync(`${locked}.lock`, '');
  writeFileSync(`${locked}.0a.part`, 'half');
  writeFileSync(`${twinned}.gz`, gzipSync(UNENDED));
  for (const path of [`${locked}.lock`, `${twinned}.gz`]) utimesSync(path, 1, 1);
  symlinkSync(outside, `${linked}.gz`);
  expect(Transcript.open(folder, { follow: false }).turnCount).toBe(3);
  expect((await tidyCapture(folder, NOW)).compressed).toEqual([locked, twinned]);
  expect([unpacked(locked), unpacked(twinned)]).toEqual([TRACE, TRACE]);
  expect(existsSync(outside)).toBe(false);
});

it('packs a turn of one repeated letter so that it can still be read', async () => {
  const folder = scratchDir();
  const content = TRACE + noteLine('a'.repeat(2 ** 20)).repeat(30);
  const file = turnIn(folder, 1, content);
  expect((await tidyCapture(folder, NOW)).compressed).toEqual([file]);
  expect(unpacked(file) === content).toBe(true);
  expect(Transcript.open(folder, { follow: false }).turn(0).text).toContain('checkout');
});

it('lets a task and an open capture go on in place when their turn is compressed', async () => {
  const folder = scratchDir();
  const file = turnIn(folder, 1);
  const [task, timeline] = [new TurnFile(file), Transcript.open(folder)];
  const { text } = timeline.turn(0);
  await tidyCapture(folder, NOW);
  task.writableTurn().add(experiment('first'));
  task.save();
  timeline.poll();
  expect(timeline.turn(0)).toMatchObject({ text, experiments: [{ summary: 'first' }] });
  expect(isKept(file)).toBe(true);

  for (const name of [file, `${file}.gz`]) {
    expect(writableTrace({ file: name, turn: 0 }, { bundled: ROOT, copies: scratchDir() })).toBe(name);
    addExperiment(name, experiment('more'));
  }
  timeline.poll();
  expect(timeline.turn(0).experiments).toHaveLength(3);
  expect(existsSync(file)).toBe(false);
});

it('loses nothing that is appended while two other processes compress', async () => {
  const folder = scratchDir();
  const files = Array.from({ length: 40 }, (_, second) => turnIn(folder, second));
  const script = `const { tidyCapture } = require('./src/storage/captures/tidy.ts');
    process.stdin.on('end', () => process.exit(0)).resume();
    (async () => {
      console.log('ready');
      for (;;) if ((await tidyCapture(process.argv[1], { olderThanMs: 0 })).problems.length) process.exit(1);
    })();`;
  const windows = [1, 2].map(() =>
    spawn(process.execPath, ['--import', 'tsx', '-e', script, folder], { cwd: ROOT }),
  );
  const exits = windows.map((child) => once(child, 'exit'));
  const rounds = ['1', '2', '3', '4', '5'];
  try {
    await Promise.any(windows.map((child) => once(child.stdout, 'data')));
    for (const file of files) {
      for (const round of rounds) addExperiment(file, experiment(round));
      await breathe();
    }
    await expect.poll(() => files.filter((file) => currentPath(file) === file)).toEqual([]);
  } finally {
    for (const child of windows) child.stdin.end();
  }
  expect((await Promise.all(exits)).map(([code]) => code)).toEqual([0, 0]);
  for (const file of files) expect(summaries(file)).toEqual(rounds);
});

it('keeps what is appended between the packing and the swap', async () => {
  for (const moment of [2, 3]) {
    const folder = scratchDir();
    const file = turnIn(folder, 1);
    let asked = 0;
    const busy = () => {
      if (++asked === moment) writeFileSync(file, noteLine('late'), { flag: 'a' });
      return false;
    };
    expect((await tidyCapture(folder, { ...NOW, busy })).compressed).toEqual([]);
    await tidyCapture(folder, NOW);
    expect(unpacked(file)).toBe(TRACE + noteLine('late'));
  }
});
