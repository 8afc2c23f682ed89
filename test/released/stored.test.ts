/** What the release stored still reads the same. */
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { runCli, startCli } from '../support/cli';
import { fixture } from '../support/files';
import { startStandIn } from '../support/stand-in';
import { expectPinned, keyed, storedCopy } from './pins';

const STORED = fixture('released', 'stored');

test.each(readdirSync(STORED))('%s reads as it did', async (name) => {
  const { code, stdout, stderr } = await runCli(['check', '--json', '--tokens', name], { cwd: STORED });
  expect(stderr).toBe('');
  const turns = JSON.parse(stdout).turns.map((turn) => ({
    ...turn,
    file: relative(STORED, turn.file),
    notes: keyed(
      turn.notes,
      (note) => note.code,
      (note) => note,
    ),
  }));
  expectPinned(`check/${name.split('.')[0]}`, { exitCode: code, turns });
});

test('a comparison has its fields', async () => {
  const args = ['diff', '--json', 'proven.tokens.jsonl', 'capture', '--turn-b', '2'];
  expectPinned('diff', JSON.parse((await runCli(args, { cwd: STORED })).stdout));
});

test('a report of a proven turn has its files and the proof', async () => {
  const cwd = storedCopy();
  await runCli(['report', 'proven.tokens.jsonl', '--out', 'new.zip'], { cwd });
  const names = (zip) => Object.keys(unzipSync(readFileSync(join(cwd, zip))));
  expect(names('new.zip')).toEqual(expect.arrayContaining(names('report.zip')));
  const [turn] = JSON.parse((await runCli(['check', '--json', 'new.zip'], { cwd })).stdout).turns;
  expect(turn.findings[0]).toMatchObject({ rule: 'anomalous-prefix', cause: 'grammar', proven: true });
});

test('a budget spares the turn that was kept', async () => {
  const capture = join(storedCopy(), 'capture');
  const marker = readdirSync(capture).find((name) => name.endsWith('.keep'))!;
  const upstream = await startStandIn((_request, response) => response.writeHead(404).end());
  const flags = ['--upstream', upstream, '--port', '0', '--out', capture, '--budget', '1KB', '--no-compress'];
  const proxy = await startCli(['proxy', ...flags]);
  await proxy.waitFor('it found the budget too small', () => /budget/.test(proxy.stderr()));
  expect(readdirSync(capture)).toEqual(expect.arrayContaining([marker, marker.replace(/\.keep$/, '')]));
  expect(readdirSync(capture).filter((name) => name.endsWith('.gz'))).toEqual([]);
});
