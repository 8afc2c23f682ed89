import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { compactCapture } from '../../../src/app/compact';
import { currentPath, sharedPath } from '../../../src/storage/captures/names';
import { Transcript } from '../../../src/storage/reading/transcript';
import { readWholeTrace } from '../../../src/storage/reading/whole-trace';
import { longRun, longTrace } from '../../bench/long-run';
import { scratchDir } from '../../support/files';
import { turnIn } from './turns';

export const REQUESTS = [...longRun({ turns: 40 })];
export const TRACES = REQUESTS.slice(-3).map(longTrace);
export const SECRET = 'the-password-is-swordfish';
/** The secret lies in the middle of a long history, so it goes into a shared part. */
export const PRIVATE = longTrace({
  ...REQUESTS[39],
  messages: REQUESTS[39].messages.toSpliced(9, 0, { role: 'user', content: `${SECRET} ünï 🙂` }),
});

export const compact = (dir: string) => compactCapture({ dir }, { signal: new AbortController().signal });
export const whole = (file: string) => readWholeTrace(currentPath(file), Infinity).toString();
export const open = (path: string) => Transcript.open(path, { follow: false });
export const partsIn = (folder: string) =>
  readdirSync(sharedPath(folder))
    .filter((name) => name.endsWith('.gz'))
    .map((name) => join(sharedPath(folder), name));

export function expectWhole(files: string[], traces: string[]) {
  expect(files.map((file, at) => whole(file) === traces[at])).toEqual(traces.map(() => true));
}

export function holdsSecret(folder: string): boolean {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' }).some((name) => {
    const path = join(folder, name);
    if (!statSync(path).isFile()) return false;
    const bytes = readFileSync(path);
    return (bytes[0] === 0x1f ? gunzipSync(bytes, { finishFlush: 2 }) : bytes).includes(SECRET);
  });
}

export async function compacted(traces = TRACES, folder = scratchDir()) {
  const files = traces.map((trace, second) => turnIn(folder, second, trace));
  expect(await compact(folder)).toMatchObject({ compacted: traces.length, problems: [] });
  return { folder, files };
}
