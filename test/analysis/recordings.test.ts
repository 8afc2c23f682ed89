import { describe, expect, test } from 'vitest';
import { analyseRecords, TurnAnalysis } from '../../src/analysis/analyse';
import { fixture } from '../support/files';
import { readRecording, recordingRecords } from '../support/recordings';
import { END, faultsOf, readTurn, textOf, tokensOf } from '../support/turns';

const FOLDERS = ['ik-2025-12-dot-prefix', 'b7423-verbose-dot-prefix', 'b9222', 'b9222-verbose', 'ik-2026-08'];

describe('the stray dot', () => {
  test.each([
    ['ik-2025-12-dot-prefix', 'slots', ' "', 'string'],
    ['b7423-verbose-dot-prefix', 'verbose', '"', 'func-execute-command-kv-command'],
  ])('%s blames the grammar from %s', (folder, source, favourite, rule) => {
    const turn = analyseRecords(recordingRecords(folder));
    const [headline, override] = turn.findings;
    expect(turn.grammar.source).toBe(source);
    expect(headline).toMatchObject({
      rule: 'anomalous-prefix',
      severity: 'error',
      cause: 'grammar',
      token: 20,
    });
    expect(headline.meant).toBe('git checkout -f');
    expect(textOf(turn, headline.range)).toBe('.');
    expect(override).toMatchObject({ rule: 'grammar-override', under: headline.id });

    const token = turn.tokens.detail(20);
    expect(token).toMatchObject({ p: 0.02, rank: 2, state: 'active', stateInferred: true });
    expect(token.candidates[0]).toMatchObject({ piece: favourite, p: 0.97, masked: true });
    expect(token.refusal.rule).toBe(rule);
  });

  test('the demo is the fork’s recording', () => {
    const demo = readTurn(fixture('..', '..', 'media', 'demo', 'dot-prefix.tokens.jsonl'));
    const recorded = analyseRecords(recordingRecords('ik-2025-12-dot-prefix'));
    // Advice fits the template, which the recording's records leave out.
    const unadvised = ({ findings }) => findings.map((finding) => ({ ...finding, advice: null }));
    expect(unadvised(demo)).toEqual(unadvised(recorded));
    expect(demo.header.label).toContain('scripted model');
  });

  test('a grammar that the observed tokens do not fit gives no verdict', () => {
    const wrong = recordingRecords('b7423-verbose-dot-prefix');
    const grammar = recordingRecords('ik-2025-12-dot-prefix').find((record) => record.type === 'grammar');
    const turn = analyseRecords([
      ...wrong,
      { ...grammar, source: 'attached', text: grammar.text.replace('"command"', '"order"') },
    ]);
    expect(turn.tokens.at(20).state).toBe('unknown');
    expect(turn.findings[0].cause).toBe('unknown');
  });
});

test.each(['b9222', 'b9222-verbose', 'ik-2026-08'])('%s is healthy', (folder) => {
  const turn = analyseRecords(recordingRecords(folder));
  expect(turn.calls).toMatchObject([{ name: 'execute_command', arguments: { command: 'git checkout -f' } }]);
  expect(faultsOf(turn)).toEqual([]);
});

test('gaps have their exact size and the text that the message implies', () => {
  const turn = analyseRecords(recordingRecords('ik-2025-12-dot-prefix'));
  const gaps = [...new Set(tokensOf(turn).map((token) => token.gap))].filter(Boolean);
  expect(gaps.map((gap) => [gap.first, gap.count, textOf(turn, gap)])).toEqual([
    [4, 3, ' '],
    [8, 8, '</think><|tool_calls_section_begin|><|tool_call_begin|>functions.execute_command:0'],
    [17, 1, '{"'],
    [27, 2, '<|tool_calls_section_end|>'],
  ]);
});

test.each(FOLDERS)('%s reads the same record by record as at once', (folder) => {
  const live = new TurnAnalysis();
  for (const record of recordingRecords(folder)) {
    live.push(record);
    const { spans, text } = live.result();
    expect(spans.map((span) => text.slice(span.start, span.end)).join('')).toBe(text);
  }
  const facts = (turn) => [turn.text, turn.spans, turn.calls, turn.findings, tokensOf(turn)];
  expect(facts(live.result())).toEqual(facts(analyseRecords(recordingRecords(folder))));
});

test('an unstreamed reply keeps its positions, though a split character is one entry', () => {
  const json = JSON.parse(readRecording('b7423-verbose-dot-prefix', 'chat-whole.json'));
  const turn = analyseRecords([{ type: 'frame', json }, END]);
  expect(
    tokensOf(turn)
      .filter((token) => token.gap)
      .map((token) => token.index),
  ).toEqual([5, 6]);
  expect(turn.findings[0]).toMatchObject({ token: 20, cause: 'grammar' });
});

test('speculative tokens have unknown probabilities, and their text', () => {
  const turn = analyseRecords(recordingRecords('b9222-speculative'));
  const tokens = tokensOf(turn);
  expect(tokens).toHaveLength(60);
  expect(tokens[31]).toMatchObject({ id: 281, p: expect.any(Number) });
  expect(tokens[32]).toMatchObject({ id: null, p: null, candidates: [], origin: 'observed' });
  expect(tokens.map((token) => textOf(turn, token))).toEqual(tokens.map((_, index) => ` w${index % 20}`));
  expect(turn.findings).toMatchObject([{ rule: 'unfinished-turn', severity: 'note' }]);
});
