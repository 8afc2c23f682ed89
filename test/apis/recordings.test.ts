import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { fixture, scratchDir } from '../support/files';
import { framesOf, readRecording } from '../support/recordings';
import { END, faultsOf, readTurn, tokensOf } from '../support/turns';

const named = (...files: string[]) =>
  readdirSync(fixture('recordings')).flatMap((folder) =>
    readdirSync(fixture('recordings', folder))
      .filter((file) => files.includes(file))
      .map((file) => [folder, file] as const),
  );
const RAW = ['completion.sse', 'v1-completions.sse'];
const TEXT_ONLY = ['messages.sse', 'responses.sse'];

it.each(named(...RAW))('%s/%s has its tokens, and no fault', (folder, file) => {
  const turn = readTurn(fixture('recordings', folder, file));
  const fork = folder.startsWith('ik');
  const tokens = tokensOf(turn);
  expect(tokens).toHaveLength(29);
  expect(turn.text).toMatch(/^<think>Discard local edits 🧹<\/think>.*"git checkout -f"}/);
  expect(turn.message?.finishReason).toBe('stop');
  expect(tokens[0]).toMatchObject({ id: fork && file === 'completion.sse' ? null : 268, p: 1 });
  expect(faultsOf(turn)).toEqual([]);
  // Mainline sends the call's markers with no text.
  if (fork) expect(turn.calls).toMatchObject([{ arguments: { command: 'git checkout -f' } }]);
});

it('finds the call in a raw stream of mainline once its markers have text', () => {
  const markers = framesOf(readRecording('ik-2026-08', 'v1-completions.sse'))
    .flatMap((frame) => frame.json?.choices[0].logprobs?.content ?? [])
    .filter(({ token }) => token.startsWith('<|'))
    .map(({ id, token }) => ({ type: 'piece', id, piece: token }));
  const turn = analyseRecords([...markers, ...framesOf(readRecording('b9222', 'completion.sse')), END]);
  expect(turn.calls).toMatchObject([{ name: 'execute_command' }]);
});

it.each(named(...TEXT_ONLY))('%s/%s has its call and findings', (folder, file) => {
  const turn = readTurn(fixture('recordings', folder, file));
  const dot = folder.includes('dot-prefix');
  const command = `${dot ? '.' : ''}git checkout -f`;
  expect(turn.calls).toMatchObject([{ name: 'execute_command', arguments: { command } }]);
  expect(turn.message?.finishReason).toBe('tool_calls');
  expect(faultsOf(turn).map(({ rule }) => rule)).toEqual(dot ? ['anomalous-prefix'] : []);
  expect(turn.notes.map(({ code }) => code)).toEqual(['text-only']);
});

it.each([...RAW, ...TEXT_ONLY])('two replies saved in one %s are two turns', (file) => {
  const path = join(scratchDir(), file);
  writeFileSync(path, readRecording('b9222', file).repeat(2));
  const { text } = readTurn(fixture('recordings', 'b9222', file));
  expect([readTurn(path, 0).text, readTurn(path, 1).text]).toEqual([text, text]);
});
