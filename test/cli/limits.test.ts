import { appendFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { header, recordLine } from '../../src/trace/records';
import { runCli, startCli } from '../support/cli';
import { fixture, scratchDir } from '../support/files';
import { END, responseWith } from '../support/turns';

const HEADER = recordLine(header('proxy'));
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const reply = (args) =>
  JSON.stringify(responseWith({ tool_calls: [{ id: 'c', function: { name: 't', arguments: args } }] }));
const writing = (text) => (path) => writeFileSync(path, text());
/** A file of zeros that takes no room on the disk. */
const sparse = (gigabytes) => (path) => {
  writeFileSync(path, HEADER);
  truncateSync(path, gigabytes * 2 ** 30);
};

test.each([
  ['larger than the limit of 64 GB', sparse(65)],
  ['Line 2 is longer than the limit of 80 MB', sparse(2)],
  [
    'raw text is longer than the limit of 32 MB',
    writing(() => `<tool_call>\n{"name": "t"}\n${`${'word '.repeat(200)}\n`.repeat(40_000)}`),
  ],
  [
    'limit of 5,000,000 tokens',
    writing(() => HEADER + recordLine({ type: 'token', index: 2e9, origin: 'observed' })),
  ],
  ['limit of 300,000 values', writing(() => reply(JSON.stringify({ list: Array(400_000).fill(1) })))],
  ['nested more than 200 deep', writing(() => `{"choices":${nested(1e6)}}`)],
  ['nested too deeply', writing(() => `${HEADER}{"type":"frame","json":${nested(1e5)}}\n`)],
  ['nests deeper than the limit of 200', writing(() => reply(`{"a":${nested(1e6)}}`)), 1],
  [
    'The grammar is too large',
    (path) => {
      const grammar = { type: 'grammar', source: 'slots', text: `root ::= "${'a'.repeat(3e6)}"` };
      for (const record of [header('proxy'), grammar, END]) appendFileSync(path, recordLine(record));
    },
    0,
  ],
])('under a memory cap: %s', async (words, write, expected = 2) => {
  const path = join(scratchDir(), 'input');
  write(path);
  const { code, stdout, stderr } = await runCli(['check', path], {
    env: { NODE_OPTIONS: '--max-old-space-size=256' },
  });
  expect({ code, output: stdout + stderr }).toEqual({
    code: expected,
    output: expect.stringContaining(words),
  });
});

test('a reader that stops early, as head does, is no error', async () => {
  const clean = fixture('recordings', 'b9222', 'chat-stream.sse');
  const cli = await startCli(['check', '--tokens', ...Array(200).fill(clean)]);
  cli.child.stdout.once('data', () => cli.child.stdout.destroy());
  expect({ code: await cli.closed, stderr: cli.stderr() }).toEqual({ code: 0, stderr: '' });
});
