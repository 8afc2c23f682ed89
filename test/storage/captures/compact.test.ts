import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  copyFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Readable } from 'node:stream';
import { gunzipSync, gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { expect, it } from 'vitest';
import { ROOT } from '../../../scripts/paths';
import { extractTurn } from '../../../src/app/compact';
import { readTurn } from '../../../src/app/writable-trace';
import { Tidier } from '../../../src/proxy/background/tidier';
import { compressTurn } from '../../../src/storage/captures/compress';
import { setKept } from '../../../src/storage/captures/kept';
import { currentPath, sharedPath } from '../../../src/storage/captures/names';
import { removeRemains, removeTurn } from '../../../src/storage/captures/remove';
import { tidyCapture, tidyRoot } from '../../../src/storage/captures/tidy';
import { Transcript } from '../../../src/storage/reading/transcript';
import { removeUnused } from '../../../src/storage/shared/sweep';
import { usageOf } from '../../../src/storage/shared/usage';
import { readTraceLine } from '../../../src/trace/reader';
import { diskOf, longRun, longTrace } from '../../bench/long-run';
import { scratchDir } from '../../support/files';
import {
  compact,
  compacted,
  expectWhole,
  holdsSecret,
  open,
  partsIn,
  PRIVATE,
  REQUESTS,
  SECRET,
  TRACES,
  whole,
} from './compacted';
import { captureIn, TRACE, turnIn } from './turns';

it('stores a history once, privately, and gives each turn back byte for byte', async () => {
  const traces = [...longRun({ turns: 100, clock: true })].slice(-12).map(longTrace);
  const { folder, files } = await compacted(traces);
  expectWhole(files, traces);
  expect(diskOf(folder).bytes).toBeLessThan(
    traces.reduce((sum, trace) => sum + gzipSync(trace).length, 0) / 3,
  );
  expect(statSync(sharedPath(folder)).mode & 0o777).toBe(0o700);
  expect(statSync(partsIn(folder)[0]).mode & 0o777).toBe(0o600);
  const plain = turnIn(scratchDir(), 0, traces[0]);
  expect(readTurn({ file: files[0], turn: 0 })).toEqual(readTurn({ file: plain, turn: 0 }));
  expect(open(folder).turn(0).text).toBe(open(plain).turn(0).text);
  expect(await compact(folder)).toMatchObject({ compacted: 0, problems: [] });
});

it('compacts the gzips of an earlier release, and leaves short turns standing alone', async () => {
  const root = scratchDir();
  const folder = captureIn(root);
  const files = [TRACES[0], TRACE].map((trace, second) => turnIn(folder, second, trace));
  await tidyCapture(folder, { olderThanMs: 0 });
  expect(existsSync(sharedPath(folder))).toBe(false);
  expect(await compact(root)).toMatchObject({ turns: 2, compacted: 1, problems: [] });
  expectWhole(files, [TRACES[0], TRACE]);
  expect(gunzipSync(readFileSync(`${files[1]}.gz`)).toString()).toBe(TRACE);
  await expect(compact(scratchDir())).rejects.toThrow('has no turn');
  await expect(compact(`${files[0]}.gz`)).rejects.toThrow('is not a folder');
});

it('saves a turn that stands alone, and says so of a bare copy or a pipe', async () => {
  const { files } = await compacted();
  const [out, copy] = ['turn.tokens.jsonl', 'copy.tokens.jsonl.gz'].map((name) => join(scratchDir(), name));
  extractTurn(files[1], out);
  expect(readFileSync(out, 'utf8') === TRACES[1]).toBe(true);
  copyFileSync(`${files[1]}.gz`, copy);
  expect(() => open(copy)).toThrow(/is missing.*tokenscope extract/);
  const packed = readFileSync(copy);
  await expect(Transcript.fromStream('pipe', Readable.from([packed]))).rejects.toThrow('give its path');
  // This is what a release that knows no shared parts does with the first line.
  expect(() => readTraceLine(gunzipSync(packed).toString().split('\n')[0], 1)).toThrow('Update Tokenscope');
});

it('names a part that is missing or damaged, and mends it from a later turn', async () => {
  const { folder, files } = await compacted([TRACES[0]]);
  const [part, other] = partsIn(folder);
  for (const wrong of [Buffer.from('no gzip'), readFileSync(other)]) {
    writeFileSync(part, wrong);
    expect(() => open(folder).turn(0)).toThrow(`${basename(part)} is damaged`);
  }
  const later = turnIn(folder, 9, TRACES[0]);
  await compact(folder);
  expectWhole([files[0], later], [TRACES[0], TRACES[0]]);
  rmSync(part);
  expect(() => open(folder).turn(0)).toThrow(`${basename(part)} is missing`);
});

it('refuses an index that is cut short or names a path, and offers none of its parts for removal', async () => {
  const { folder, files } = await compacted([PRIVATE]);
  const text = gunzipSync(readFileSync(`${files[0]}.gz`)).toString();
  for (const wrong of [text.slice(0, 100), text.replace(/"parts":\["/, '$&../')]) {
    writeFileSync(`${files[0]}.gz`, gzipSync(wrong));
    expect(() => whole(files[0])).toThrow('list of shared parts is damaged');
    expect((await usageOf(folder)).unused.parts).toEqual([]);
  }
  expect(holdsSecret(sharedPath(folder))).toBe(true);
});

it("takes a deleted turn's own text off the disk, and no other turn's", async () => {
  const { folder, files } = await compacted([PRIVATE, ...TRACES]);
  expect(holdsSecret(sharedPath(folder))).toBe(true);
  writeFileSync(`${files[0]}.0a.part`, gzipSync(PRIVATE));
  const copy = join(folder, 'mine.tokens.jsonl.gz');
  copyFileSync(`${files[3]}.gz`, copy);
  await removeTurn(files[0]);
  await removeRemains(folder);
  expect(holdsSecret(folder)).toBe(false);
  expectWhole(files.slice(1), TRACES);
  for (const file of files) await removeTurn(file);
  await removeRemains(folder);
  expectWhole([copy], [TRACES[2]]);
  rmSync(copy);
  await removeUnused((await usageOf(folder)).unused);
  expect(readdirSync(folder)).toEqual([]);
});

it('counts shared parts in the budget, and removes them with their last turn', async () => {
  const root = scratchDir();
  const { folder, files } = await compacted([TRACES[0], PRIVATE, TRACES[2]], captureIn(root));
  await setKept(files[0], true);
  const { bytes } = diskOf(folder);
  const within = (budgetBytes: number) => tidyRoot(root, { olderThanMs: Infinity, budgetBytes });
  expect(await within(bytes)).toMatchObject({ bytes, removed: [] });
  expect(await within(bytes - 1)).toMatchObject({ removed: [`${files[1]}.gz`], bytes: diskOf(folder).bytes });
  expect(holdsSecret(folder)).toBe(false);
  expectWhole([files[0], files[2]], [TRACES[0], TRACES[2]]);
  await setKept(files[0], false);
  turnIn(captureIn(root, 2), 9);
  await within(1);
  expect(existsSync(folder)).toBe(false);
});

it('keeps a tally between listings, and sweeps what that removed', async () => {
  const { folder, files } = await compacted([PRIVATE, TRACES[0]]);
  const problems: string[] = [];
  const budgetBytes = diskOf(folder).bytes - 1;
  const oldest = turnIn(folder, -1);
  // The first round is over once it has removed the oldest turn.
  const tidier = new Tidier(
    folder,
    { compress: false, budgetBytes: budgetBytes + 1 },
    () => false,
    (problem) => problems.push(problem),
  );
  await expect.poll(() => existsSync(oldest)).toBe(false);
  const unseen = turnIn(folder, -2);
  tidier.turnEnded(turnIn(folder, 9, TRACE.slice(0, 100)));
  await expect.poll(() => existsSync(`${files[0]}.gz`)).toBe(false);
  await expect.poll(() => readdirSync(folder).filter((name) => name.endsWith('.deleted'))).toEqual([]);
  await tidier.stop();
  expect({ problems, secret: holdsSecret(folder), unseen: existsSync(unseen) }).toEqual({
    problems: [],
    secret: false,
    unseen: true,
  });
  expectWhole([files[1]], [TRACES[0]]);
});

it('leaves a turn plain if a sweep takes its parts before the swap', async () => {
  const folder = scratchDir();
  const file = turnIn(folder, 1, TRACES[0]);
  const sweep = () => {
    for (const part of partsIn(folder)) rmSync(part);
    return false;
  };
  expect(await compressTurn(file, sweep, 'plain')).toBe(false);
  expect([existsSync(file), existsSync(`${file}.gz`)]).toEqual([true, false]);
});

/** Compacts, then deletes the first turn. It is killed just before the nth change of a name or a claim on disk. */
const KILLED = `
  const fs = require('node:fs');
  let left = Number(process.argv[3]);
  for (const [owner, names] of [[fs, ['renameSync', 'unlinkSync', 'rmSync', 'writeFileSync']]])
    for (const name of names) {
      const real = owner[name];
      owner[name] = (...args) => (left-- === 0 ? process.kill(process.pid, 'SIGKILL') : real(...args));
    }
  require('./src/storage/captures/tidy').tidyCapture(process.argv[2], { olderThanMs: 0, share: 'all', budgetBytes: 1 });`;

it("loses no other turn, and keeps none of a deleted one's text, at whichever step it is killed", async () => {
  const [start, program] = [scratchDir(), join(scratchDir(), 'killed.cjs')];
  buildSync({
    stdin: { contents: KILLED, resolveDir: ROOT },
    bundle: true,
    platform: 'node',
    outfile: program,
  });
  const [shared, own] = [longTrace(REQUESTS[0]), longTrace({ ...REQUESTS[0], model: SECRET })];
  const away = turnIn(start, 9, shared);
  await compressTurn(away, undefined, 'plain');
  const awayBytes = readFileSync(`${away}.gz`);
  rmSync(`${away}.gz`);
  const names = [own, TRACE].map((trace, second) => basename(turnIn(start, second, trace)));
  await compressTurn(join(start, names[1]));
  let step = 0;
  for (let signal: unknown = 'SIGKILL'; signal === 'SIGKILL'; step++) {
    const folder = scratchDir();
    cpSync(start, folder, { recursive: true, preserveTimestamps: true });
    [, signal] = await once(spawn(process.execPath, [program, folder, String(step)]), 'exit');
    const [first, newest, returning] = [...names, basename(away)].map((name) => join(folder, name));
    if (existsSync(currentPath(first))) expectWhole([first], [own]);
    // In place of waiting until they are stale.
    for (const name of readdirSync(folder))
      if (name.endsWith('.lock')) rmSync(join(folder, name), { recursive: true });
    if (existsSync(currentPath(first))) await removeTurn(first);
    expect((await compact(folder)).problems).toEqual([]);
    expect(holdsSecret(folder)).toBe(false);
    writeFileSync(`${returning}.gz`, awayBytes);
    expectWhole([newest, returning], [TRACE, shared]);
    expect((await usageOf(folder)).unused.parts).toEqual([]);
  }
  expect(step).toBeGreaterThan(10);
}, 180_000);

it('leaves no text of a turn that is deleted while it is being compacted', async () => {
  for (let wait = 0; wait < 300; wait += 15) {
    const folder = scratchDir();
    const file = turnIn(folder, 0, PRIVATE);
    const compacting = tidyCapture(folder, { olderThanMs: 0, share: 'plain' });
    for (let step = 0; step < wait; step++) await stat(folder);
    await removeTurn(file);
    await removeRemains(folder);
    expect((await compacting).problems).toEqual([]);
    await removeRemains(folder);
    expect(readdirSync(folder)).toEqual([]);
  }
});

it('loses nothing when sweeps run beside a compaction', async () => {
  const folder = scratchDir();
  const files = TRACES.map((trace, second) => turnIn(folder, second, trace));
  const compacting = compact(folder).then(() => 'done');
  while ((await Promise.race([compacting, removeRemains(folder)])) !== 'done');
  expectWhole(files, TRACES);
  await compact(folder);
  expectWhole(files, TRACES);
});
