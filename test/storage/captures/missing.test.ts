/** A missing file is not a deleted turn. */
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Tidier } from '../../../src/proxy/background/tidier';
import { sharedPath } from '../../../src/storage/captures/names';
import { removeRemains, removeTurn } from '../../../src/storage/captures/remove';
import { tidyCapture } from '../../../src/storage/captures/tidy';
import { removeUnused } from '../../../src/storage/shared/sweep';
import { usageOf } from '../../../src/storage/shared/usage';
import { diskOf, longTrace } from '../../bench/long-run';
import { scratchDir } from '../../support/files';
import { compact, compacted, expectWhole, holdsSecret, open, PRIVATE, REQUESTS, TRACES } from './compacted';
import { TRACE, turnIn } from './turns';

const within = (folder, budgetBytes) => tidyCapture(folder, { olderThanMs: 0, share: 'plain', budgetBytes });
const prune = async (folder) => removeUnused((await usageOf(folder)).unused);

async function remove(...files) {
  for (const file of files) await removeTurn(file);
  await removeRemains(dirname(files[0]));
}

function move(from, to) {
  mkdirSync(dirname(to), { recursive: true });
  renameSync(from, to);
}

/** As the release before claims left it. */
function forgetClaims(folder) {
  for (const name of readdirSync(sharedPath(folder)))
    if (name.endsWith('.claim')) rmSync(join(sharedPath(folder), name));
}

describe.each([
  ['with claims', () => undefined],
  ['from before claims', forgetClaims],
])('a capture %s', (_, age) => {
  it.each(['bug.jsonl.gz', 'no extension', 'later/a/turn.gz', null])(
    'keeps all that a turn needs while it is at %s, though every turn that shares it is deleted',
    async (place) => {
      // The second turn is a retry, so the first has no part of its own to show that it is missing.
      const { folder, files } = await compacted([TRACES[0], TRACES[0], TRACES[2]]);
      age(folder);
      const away = place === null ? join(scratchDir(), 'turn') : join(folder, place);
      move(`${files[0]}.gz`, away);
      expect((await usageOf(folder)).unused.parts).toEqual([]);
      const later = turnIn(folder, 7, TRACES[0]);
      await compact(folder);
      await remove(files[1]);
      turnIn(folder, 8);
      expect((await within(folder, 1)).removed).toEqual([`${files[2]}.gz`, `${later}.gz`]);
      if (place !== null) await prune(folder);
      move(away, `${files[0]}.gz`);
      expectWhole([files[0]], [TRACES[0]]);
    },
  );

  it('removes no more than the user was shown', async () => {
    const { folder, files } = await compacted([PRIVATE, TRACES[0]]);
    age(folder);
    rmSync(`${files[0]}.gz`);
    const { unused } = await usageOf(folder);
    const away = join(scratchDir(), 'turn');
    move(`${files[1]}.gz`, away);
    expect(holdsSecret(folder)).toBe(true);
    expect(await removeUnused(unused)).toBe(unused.bytes);
    expect(holdsSecret(folder)).toBe(false);
    move(away, `${files[1]}.gz`);
    expectWhole([files[1]], [TRACES[0]]);
  });
});

it("frees a new turn's own text at once in a capture from before claims", async () => {
  const { folder, files } = await compacted([TRACES[0]]);
  forgetClaims(folder);
  const file = turnIn(folder, 7, PRIVATE);
  await compact(folder);
  await remove(file);
  expect(holdsSecret(folder)).toBe(false);
  await remove(files[0]);
  expect(await prune(folder)).toBeGreaterThan(0);
  expect(readdirSync(folder)).toEqual([]);
});

it('frees everything once a renamed turn has its name back and is deleted', async () => {
  const { folder, files } = await compacted([PRIVATE, TRACES[0]]);
  move(`${files[0]}.gz`, join(folder, 'bug.gz'));
  await remove(files[1]);
  move(join(folder, 'bug.gz'), `${files[0]}.gz`);
  await remove(files[0]);
  expect(readdirSync(folder)).toEqual([]);
});

it.each([
  ['copy.tokens.jsonl.gz', (bytes) => bytes],
  ['unzipped.txt', gunzipSync],
])('keeps what %s needs, which outlives its original and is then moved away', async (name, form) => {
  const { folder, files } = await compacted([TRACES[0], TRACES[1]]);
  const [copy, away] = [join(folder, name), join(scratchDir(), name)];
  writeFileSync(copy, form(readFileSync(`${files[0]}.gz`)));
  await remove(files[0]);
  move(copy, away);
  await remove(files[1]);
  move(away, copy);
  expectWhole([copy], [TRACES[0]]);
});

it('in any order of steps, loses no turn that it did not delete, and in the end leaves nothing', async () => {
  const traces = [0, 1, 2, 2].map((at) => longTrace(REQUESTS[at]));
  const step = fc.tuple(fc.constantFrom('compact', 'away', 'rename', 'back', 'delete'), fc.nat(3));
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 14, size: 'max' }), async (steps) => {
      const [folder, outside] = [scratchDir(), scratchDir()];
      const files = traces.map((trace, second) => turnIn(folder, second, trace));
      const [places, deleted] = [new Map(), new Set()];
      const putBack = (at) => places.has(at) && (move(places.get(at), `${files[at]}.gz`), places.delete(at));
      for (const [action, at] of steps) {
        if (action === 'compact') await within(folder, Infinity);
        else if (action === 'back') putBack(at);
        else if (action === 'delete' && !places.has(at)) await remove(files[at]).then(() => deleted.add(at));
        else if (existsSync(`${files[at]}.gz`)) {
          places.set(at, join(action === 'away' ? outside : folder, `bug${at}`));
          move(`${files[at]}.gz`, places.get(at));
        }
      }
      files.forEach((_, at) => putBack(at));
      const isLeft = (_, at) => !deleted.has(at);
      expectWhole(files.filter(isLeft), traces.filter(isLeft));
      await remove(...files);
      expect(readdirSync(folder)).toEqual([]);
    }),
    { seed: 19, numRuns: Number(process.env.TOKENSCOPE_RUNS ?? 30) },
  );
}, 120_000);

it.each(['sound', 'damaged'])('honours claims in a pack that is %s', async (state) => {
  const short = longTrace(REQUESTS[0]);
  const { folder, files } = await compacted([PRIVATE, TRACES[0], ...Array(32).fill(short)]);
  const claims = readdirSync(sharedPath(folder)).filter((name) => name.endsWith('.claim'));
  expect(claims).toHaveLength(4);
  if (state === 'damaged')
    writeFileSync(
      join(
        sharedPath(folder),
        claims.find((name) => name.startsWith('pack-')),
      ),
      'x',
    );
  const away = join(scratchDir(), 'turn');
  move(`${files[1]}.gz`, away);
  await remove(files[0], ...files.slice(2));
  expect(holdsSecret(folder)).toBe(state === 'damaged');
  move(away, `${files[1]}.gz`);
  expectWhole([files[1]], [TRACES[0]]);
  await remove(files[1]);
  expect((await prune(folder)) > 0).toBe(state === 'damaged');
  expect(readdirSync(folder)).toEqual([]);
});

describe('the budget', () => {
  async function withUnusedText(turns) {
    const { folder, files } = await compacted([PRIVATE]);
    rmSync(`${files[0]}.gz`);
    const { bytes } = (await usageOf(folder)).unused;
    for (let second = 1; second <= turns; second++) turnIn(folder, second, TRACE.padEnd(bytes, '\n'));
    return { folder, bytes };
  }

  it('makes room for unused text', async () => {
    const { folder, bytes } = await withUnusedText(6);
    const result = await tidyCapture(folder, { olderThanMs: Infinity, budgetBytes: 4.5 * bytes });
    expect([result.removed.length, result.unusedBytes]).toEqual([3, bytes]);
    expect(diskOf(folder).bytes).toBeLessThanOrEqual(4.5 * bytes);
  });

  it('does not remove every turn for unused text that can never fit, and says what would help', async () => {
    const { folder, bytes } = await withUnusedText(0);
    const files = Array.from({ length: 40 }, (_, second) => turnIn(folder, second + 1));
    const told = [];
    const tidier = new Tidier(
      folder,
      { compress: true, budgetBytes: bytes },
      () => false,
      (text) => told.push(text),
    );
    await expect.poll(() => told).toEqual([expect.stringMatching(/\d KB of shared text.*--remove-unused/)]);
    await tidier.stop();
    const left = files.filter((file) => existsSync(`${file}.gz`));
    expect(left.length).toBeGreaterThan(2);
    expect(left).toEqual(files.slice(-left.length));
  });
});

it("a system's or an editor's files are no turns, and hold up nothing", async () => {
  const { folder, files } = await compacted([PRIVATE, TRACES[0]]);
  const name = basename(`${files[0]}.gz`);
  const strays = [
    `._${name}`,
    `._${basename(files[1])}`,
    `~$${name}`,
    `.${name}.swp`,
    `${name}~`,
    '.DS_Store',
  ];
  for (const stray of strays) writeFileSync(join(folder, stray), Buffer.from([0, 5, 22, 7, 0, 2]));
  for (const entry of readdirSync(sharedPath(folder)))
    writeFileSync(join(sharedPath(folder), `._${entry}`), 'x');
  symlinkSync('ann@box.123', join(folder, `.#${name}`));
  mkdirSync(join(folder, 'folder.tokens.jsonl'));
  expect(open(folder).turnCount).toBe(2);
  expect(await compact(folder)).toMatchObject({ turns: 2, problems: [], unused: [] });
  await remove(files[0]);
  expect(holdsSecret(sharedPath(folder))).toBe(false);
  expectWhole([files[1]], [TRACES[0]]);
  expect(strays.filter((stray) => !existsSync(join(folder, stray)))).toEqual([]);
});
