import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { analyseRecords } from '../../src/analysis/analyse';
import { sendRequest } from '../../src/exchange/send';
import { terminalText } from '../../src/cli/terminal';
import { compareTurns, comparisonRecord, headline } from '../../src/compare/compare';
import { comparisonDocument } from '../../src/compare/wording';
import { markdown } from '../../src/report/markdown';
import { BASH, delivered, hermesCall, turnOf } from '../rules/harness';
import { runCli } from '../support/cli';
import { fixture, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { END, readTurn } from '../support/turns';

const DEMO = join(ROOT, 'media', 'demo', 'dot-prefix.tokens.jsonl');
const recording = (folder, name = 'chat-stream.sse') => fixture('recordings', folder, name);
const compare = (a, b) => compareTurns({ a, b }, { a: 'a', b: 'b' });
const comparisonText = (comparison) => terminalText(comparisonDocument(comparison));
const dump = (pieces, firstId) =>
  analyseRecords([
    ...pieces.map((piece, index) => ({
      type: 'token',
      index,
      origin: 'observed',
      id: firstId + piece.length * 1000 + piece.charCodeAt(0),
      piece,
    })),
    END,
  ]);

test("the fork's buggy turn against b9222's points at the tokens and the rule", async () => {
  const { stdout, code } = await runCli(['diff', DEMO, recording('b9222-verbose'), '--json']);
  const { divergence, grammar } = JSON.parse(stdout);
  expect(code).toBe(0);
  expect(divergence).toMatchObject({
    cause: 'grammar',
    mayBeSampling: false,
    a: { index: 20, text: '".' },
    b: { index: 20, text: ' "' },
  });
  expect(divergence.a.candidates[0]).toMatchObject({ text: ' "', masked: true });
  expect(divergence.a.rule.definition).not.toBe(divergence.b.rule.definition);
  expect(grammar.rules.slice(0, 2).map(({ name }) => name)).toEqual([
    divergence.a.rule.name,
    divergence.b.rule.name,
  ]);
  expect((await runCli(['diff', DEMO, recording('b9222'), '--exit-code'])).code).toBe(1);
});

test.each([
  ['b9222', 'chat-stream.sse', 'ik-2026-08', 'chat-stream.sse'],
  ['b9222', 'chat-stream.sse', 'b9222', 'chat-whole.json'],
  ['b9222', 'chat-stream.sse', 'b9222', 'chat-plain.sse'],
  ['b9222', 'chat-whole.json', 'b9222', 'completion.sse'],
])('healthy turns do not diverge: %s/%s and %s/%s', (a, first, b, second) => {
  expect(compare(readTurn(recording(a, first)), readTurn(recording(b, second))).differs).toBe(false);
});

test('other tokenizers are aligned by text, and one tokenizer by tokens', () => {
  const [a, b] = [
    ['Hel', 'lo', ' wor', 'ld'],
    ['Hello', ' w', 'ork'],
  ];
  expect(compare(dump(a, 0), dump(b, 7))).toMatchObject({
    alignedBy: 'text',
    divergence: { a: { index: 3, text: 'ld' }, b: { index: 2, text: 'ork' }, mayBeSampling: true },
  });
  expect(compare(dump(['So', ' hel', 'lo'], 0), dump(['So', ' hello'], 0))).toMatchObject({
    alignedBy: 'tokens',
    divergence: { a: { index: 1 } },
  });
  expect(compare(dump(['So', ' it'], 0), dump(['So'], 0)).divergence.explanation).toContain('B stops there');
});

test('each side is shown after its own text, at the token where the choice was made', () => {
  const logs = ['b7423-verbose-dot-prefix', 'b9222-verbose'].map((name) =>
    readTurn(recording(name, 'server.log')),
  );
  const comparison = compare(logs[0], logs[1]);
  expect(comparison.divergence).toMatchObject({
    a: { index: 20, text: ' ".' },
    b: { index: 20, text: ' "' },
  });
  expect(comparisonText(comparison)).toMatch(/B, token 20.*\n.*\{"command": "git/);
  expect(compare(logs[1], logs[0]).divergence).toMatchObject({ a: { index: 20 }, b: { index: 20 } });

  const unaligned = compare(dump(['Hel', 'lo', ' wor', 'ld'], 0), dump(['Hello', ' w', 'ork'], 7));
  const { a, b } = unaligned.divergence;
  expect([a.lead + a.continuation, b.lead + b.continuation]).toEqual(['Hello world', 'Hello work']);
  const { lead, runs } = comparisonRecord(unaligned);
  expect(runs.map(({ text }) => lead + text)).toEqual(['Hello world', 'Hello work']);
});

describe('the same raw text', () => {
  const raw = hermesCall('bash', { command: 'ls', timeout: 3 });
  const got = (message) => turnOf({ request: { tools: [BASH] }, raw, message });
  const called = (args, id = 'c1') => got({ tool_calls: [delivered('bash', args, id)] });
  const sound = called({ command: 'ls', timeout: 3 });

  test('differs when it is delivered as a call and as content', () => {
    const comparison = compare(sound, got({ content: raw }));
    expect(comparison).toMatchObject({
      divergence: null,
      differs: true,
      findings: { a: [], b: [{ rule: 'unparsed-call' }] },
    });
    for (const shown of [comparisonText(comparison), markdown(comparisonDocument(comparison))]) {
      expect(shown).toContain('B got an answer');
      expect(shown).toContain('unparsed-call');
    }
  });

  test('differs by a changed argument, and not by IDs, layout or the order of keys', () => {
    expect(headline(compare(sound, called({ command: 'ls' })))).toContain('they differ in call 1');
    expect(compare(sound, called('{ "timeout": 3, "command": "ls" }', 'other')).differs).toBe(false);
  });

  test('differs where one lacks its closing marker', () => {
    const open = turnOf({ raw: raw.replace('</tool_call>', '') });
    expect(compare(turnOf({ raw }), open).divergence).toMatchObject({ b: { ended: true } });
  });
});

describeWith(['llama-7423', 'llama-9222'], 'one request on two servers', () => {
  const record = ({ url }, request) =>
    sendRequest({ upstream: { url }, body: JSON.stringify(request), out: { dir: scratchDir() } });

  test.each([true, false])('a reply that was cut parts where it ends (stream: %s)', async (stream) => {
    const server = await startLlamaServer({ build: 9222, script: 'prefers-compact' });
    const run = (extra) => record(server, scriptedRequest({ stream, ...extra }));
    const whole = await run({});
    for (const limit of [3, 12, 22, 25, readTurn(whole).tokens.count - 1]) {
      const [cut, again] = [
        readTurn(await run({ max_tokens: limit })),
        readTurn(await run({ max_tokens: limit })),
      ];
      expect(headline(compare(readTurn(whole), cut))).toMatch(
        new RegExp(`^They part at token ${limit}: .* B ends`),
      );
      expect(compare(cut, readTurn(whole)).divergence.explanation).toContain('A was cut off');
      expect(compare(cut, again).differs).toBe(false);
    }
    expect((await runCli(['diff', whole, await run({ max_tokens: 25 }), '--exit-code'])).code).toBe(1);
  });

  test('another seed may be just sampling, and another server is not', async () => {
    const [old, recent] = await Promise.all([
      startLlamaServer({ build: 7423, script: 'prefers-compact' }),
      startLlamaServer({ build: 9222, script: 'prefers-compact' }),
    ]);
    const byWord = new Map();
    for (let seed = 1; byWord.size < 2; seed++) {
      const turn = readTurn(await record(recent, scriptedRequest({ temperature: 1, seed })));
      byWord.set(turn.tokens.at(1).piece, turn);
    }
    const sampled = compare(...byWord.values());
    expect(sampled.divergence).toMatchObject({ a: { index: 1 }, mayBeSampling: true });
    expect(sampled.settings.differences.map(({ name }) => name)).toEqual(['seed']);

    const file = await record(old, scriptedRequest());
    const { stdout } = await runCli([
      'diff',
      file,
      '--upstream',
      recent.url,
      '--out',
      join(scratchDir(), 'b.tokens.jsonl'),
      '--save',
    ]);
    expect(stdout).toContain('They part at token 20: A has `␣".`, and B has `"`.');
    expect(stdout).toContain('overridden, probably by the grammar');
    expect(readTurn(file).experiments).toMatchObject([{ kind: 'comparison', token: 20 }]);
  });
});
