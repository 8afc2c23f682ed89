import { rmSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { reportOnTarget } from '../../src/app/report';
import { captureIn, turnIn } from '../storage/captures/turns';
import { scratchDir } from '../support/files';

// The built timeline is read from beside the bundle, and is not beside the source.
vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  const readFileSync = (path, options) =>
    /webview\.(js|css)$/.test(String(path)) ? '' : fs.readFileSync(path, options);
  return { ...fs, readFileSync };
});

test('a report counts its finding over the capture, also when it is rebuilt after the capture has gone', async () => {
  const transcript = captureIn(scratchDir());
  const [file] = [1, 2, 3].map((second) => turnIn(transcript, second));
  const request = { target: { file, turn: 0, transcript }, options: {} };
  const alone = await reportOnTarget({ ...request, target: { file, turn: 0, transcript: file } });
  expect(alone.report.issueText).not.toContain('in this capture');

  const { report, frozenTurn } = await reportOnTarget(request);
  expect(report.issueText).toContain('3 of 3 calls in this capture');
  rmSync(transcript, { recursive: true });
  expect((await reportOnTarget({ ...request, frozenTurn })).report.issueText).toBe(report.issueText);
});
