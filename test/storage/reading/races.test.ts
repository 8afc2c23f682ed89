/** A reader lists a capture first and reads it later, and a compaction or a deletion may come between. */
import { existsSync, rmSync } from 'node:fs';
import { expect, it, vi } from 'vitest';
import { requestsIn } from '../../../src/app/repeatables';
import { countEveryTurn, targetsOf } from '../../../src/app/transcripts';
import { removeRemains, removeTurn } from '../../../src/storage/captures/remove';
import { Transcript } from '../../../src/storage/reading/transcript';
import { notableTurn } from '../../../src/view/turn-source';
import { runCli } from '../../support/cli';
import { scratchDir } from '../../support/files';
import { compact, compacted, open, partsIn, TRACES } from '../captures/compacted';
import { TRACE, turnIn } from '../captures/turns';

it('reads turns that were compacted after they were listed, and names the files that exist', async () => {
  const folder = scratchDir();
  const files = TRACES.map((trace, second) => turnIn(folder, second, trace));
  const texts = files.map((file) => open(file).turn(0).request.body);
  const transcript = open(folder);
  transcript.turn(0);
  await compact(folder);
  expect(files.map((_, at) => transcript.turn(at).request.body === texts[at])).toEqual([true, true, true]);
  expect(files.map((_, at) => existsSync(transcript.fileOf(at)))).toEqual([true, true, true]);
  expect(open(files[1]).turn(0).request.body === texts[1]).toBe(true);
});

it('follows one turn into its gzip', async () => {
  const folder = scratchDir();
  const file = turnIn(folder, 0, TRACES[0]);
  const transcript = Transcript.open(file);
  const { text } = transcript.turn(0);
  await compact(folder);
  transcript.poll();
  expect(transcript).toMatchObject({ problem: null, replacements: 0, turnCount: 1 });
  expect([transcript.turn(0).text, transcript.fileOf(0)]).toEqual([text, `${file}.gz`]);
});

it('tells a turn that was deleted meanwhile from one that cannot be read', async () => {
  const told = vi.fn();
  const { folder, files } = await compacted([TRACES[0], TRACE, TRACES[1]]);
  const [transcript, later, each] = [open(folder), open(folder), targetsOf(folder, {})];
  each.next();
  for (const file of files.slice(0, 2)) await removeTurn(file);
  await removeRemains(folder);
  expect([...each].map(({ target }) => target.file)).toEqual([`${files[2]}.gz`]);
  expect(() => transcript.turn(0)).toThrow(expect.objectContaining({ code: 'gone' }));
  expect(notableTurn(transcript)).toBe(2);
  expect(requestsIn(transcript).map(({ place }) => place)).toEqual([transcript.locate(2)]);
  expect(countEveryTurn(transcript, { onProblem: told })).toBe(0);
  expect(told.mock.calls.join()).toContain('deleted or moved');
  rmSync(partsIn(folder)[0]);
  expect(() => later.turn(2)).toThrow(expect.objectContaining({ code: 'bad-input' }));
});

it('check lists every turn while another process compacts them', async () => {
  const folder = scratchDir();
  const files = Array.from({ length: 30 }, (_, second) => turnIn(folder, second, TRACES[second % 3]));
  const [checked] = await Promise.all([runCli(['check', '--json', folder]), runCli(['compact', folder])]);
  expect(checked.stderr).toBe('');
  expect(JSON.parse(checked.stdout).turns).toHaveLength(files.length);
}, 120_000);
