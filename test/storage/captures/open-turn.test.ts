import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { isBeingRecorded } from '../../../src/storage/captures/inspect';
import { storedTurns } from '../../../src/storage/captures/listing';
import { isSameTurn } from '../../../src/storage/captures/names';
import { TraceFile } from '../../../src/storage/captures/trace-file';
import { header } from '../../../src/trace/records';
import { turnIn, UNENDED } from './turns';

vi.mock('node:path', async (original) => {
  const path = await original<typeof import('node:path')>();
  return { ...path, relative: path.win32.relative };
});

it('knows a turn that Send Request is recording from one that ended or lost its recorder', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'open-turn-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const open = async () => Promise.all((await storedTurns(dir)).map(isBeingRecorded));
  turnIn(dir, 1, UNENDED, 60_000);
  const file = new TraceFile({ dir }, [header('send')], expect.unreachable);
  expect(await open()).toEqual([false, true]);
  file.append({ type: 'end', reason: 'complete' });
  await file.close();
  expect(await open()).toEqual([false, false]);
});

it('knows a turn on Windows however its drive is spelled', () => {
  expect(isSameTurn('c:\\runs\\a.tokens.jsonl', 'C:\\Runs\\a.tokens.jsonl.gz')).toBe(true);
  expect(isSameTurn('c:\\runs\\a.tokens.jsonl', 'D:\\runs\\a.tokens.jsonl')).toBe(false);
});
