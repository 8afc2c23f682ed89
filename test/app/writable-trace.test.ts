import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { writableTrace } from '../../src/app/writable-trace';
import { header, recordLine } from '../../src/trace/records';
import { Transcript } from '../../src/storage/reading/transcript';
import { scratchDir } from '../support/files';
import { END, tokenRecords } from '../view/turns';

const DEMO = join(ROOT, 'media', 'demo', 'dot-prefix.tokens.jsonl');
const folders = () => ({ bundled: join(ROOT, 'media'), copies: scratchDir() });
const trace = (word: string, end = [END]) =>
  [header('send'), ...tokenRecords([word]), ...end].map(recordLine).join('');

function saved(content: string | Buffer) {
  const file = join(scratchDir(), 'turn.tokens.jsonl');
  writeFileSync(file, content);
  return file;
}

it('works in place on a finished trace', () => {
  const file = saved(trace('one'));
  expect(writableTrace({ file, turn: 0 }, folders())).toBe(file);
});

it.each([
  ['a saved stream', 'data: {"choices":[{"index":0,"delta":{"content":"one"}}]}\n\ndata: [DONE]\n\n', {}],
  ['a compressed trace', gzipSync(trace('one')), {}],
  ['a trace with no end', trace('one', []), {}],
  ['one of several turns', trace('zero') + trace('one'), { turn: 1 }],
  ['a temporary file', trace('one'), { temporary: true }],
])('copies %s, and then works on that copy', (_, content, rest) => {
  const [target, where] = [{ file: saved(content), turn: 0, ...rest }, folders()];
  const copy = writableTrace(target, where);
  expect(copy.startsWith(where.copies)).toBe(true);
  expect(Transcript.open(copy, { follow: false }).turn(0).text).toBe('one');
  expect(readFileSync(target.file)).toEqual(Buffer.from(content));
  expect(writableTrace(target, where)).toBe(copy);
  expect(writableTrace({ file: copy, turn: 0 }, where)).toBe(copy);
});

it('never gives the demo, even through a link', () => {
  const [link, where] = [join(scratchDir(), 'link.tokens.jsonl'), folders()];
  symlinkSync(DEMO, link);
  for (const file of [DEMO, link]) expect(writableTrace({ file, turn: 0 }, where)).toContain(where.copies);
});
