import { expect, it } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import type { AnalysedTurn } from '../../src/turn/types';
import { describeSides, parsedSide, rawMarks } from '../../src/view/sides';
import { standsOut } from '../../src/view/text-rows';
import { fixture } from '../support/files';
import { readTurn, textOf } from '../support/turns';
import { END, KIMI_CALL, kimiMessage, parsedAs, turnOf } from './turns';

/** The marked text of each side. */
function marked(turn: AnalysedTurn) {
  const parsed = parsedSide(turn);
  return [{ text: turn.text, marks: rawMarks(turn) }, parsed].map(({ text, marks }) =>
    marks
      .filter(standsOut)
      .map(({ start, end }) => text.slice(start, end))
      .join('|'),
  );
}

const kimi = (message: object, finish?: string) => turnOf(parsedAs(KIMI_CALL, message, finish));

it('takes no layout for a difference', () => {
  const message = { ...kimiMessage('{ "env":{"N":12},\n"command":"ls \\u002dl" }'), content: '\nSure.\n' };
  expect(describeSides(kimi(message))).toMatchObject({ comparison: 'full', difference: null });
});

it.each([
  ['a changed value', kimiMessage('{"command":"ls -R","env":{"N":12}}'), 'l', 'R'],
  ['a changed type', kimiMessage('{"command":"ls -l","env":{"N":"12"}}'), '12', '12'],
  ['a changed name', kimiMessage(undefined, 'functions.run'), 'run', 'functions.run'],
  ['a lost answer', { ...kimiMessage(), content: '' }, 'Sure.', 'nothing here'],
  ['the earlier of two', { ...kimiMessage('{}'), reasoning_content: 'Plan on' }, 'it', 'on'],
  [
    'a dropped call',
    { ...kimiMessage(), tool_calls: [] },
    '<|tool_call_begin|>functions.run',
    'not received',
  ],
  [
    'a call left in the answer',
    { reasoning_content: 'Plan it', content: KIMI_CALL.slice(4).join('') },
    '<|tool_call_begin|>functions.run',
    '<|tool_call_begin|>functions.run',
  ],
])('marks %s on both sides', (_, message, written, received) => {
  expect(marked(kimi(message))).toEqual([written, received]);
});

it('shows a mismatch though its rule is off', () => {
  const records = [...parsedAs(KIMI_CALL, kimiMessage('{"command":"rm","env":{"N":12}}')), END];
  const turn = analyseRecords(records, { disabledRules: ['parser-mismatch'] });
  expect(turn.findings).toEqual([]);
  expect(marked(turn)).toEqual(['ls -l', 'rm']);
});

it('holds nothing against text that no token shows', () => {
  const pieces = KIMI_CALL.map((piece) => (piece === ' it' || piece === ' -l' ? null : piece));
  const turn = turnOf(parsedAs(pieces, kimiMessage()));
  expect(describeSides(turn)).toMatchObject({ difference: null, hasUnseen: true });
});

it.each(['b7423-verbose-dot-prefix', 'b9222', 'ik-2026-08'])(
  'agrees with %s, and finds the tokens of its deltas',
  (build) => {
    const turn = readTurn(fixture('recordings', build, 'chat-stream.sse'));
    expect(describeSides(turn)).toMatchObject({ comparison: 'full', difference: null, hasImplied: true });
    const placed = turn.delivery().deltas.filter(({ token }) => token !== null);
    expect(placed.length).toBeGreaterThan(10);
    // A server may hold a closing brace back until the marker after it.
    for (const { text, token } of placed.slice(0, -1))
      expect(textOf(turn, turn.tokens.at(token!))).toContain(text.at(-1));
  },
);

it('marks a call in the answer where only the message is known', () => {
  const turn = turnOf(parsedAs([], { content: KIMI_CALL.slice(4).join('') }, 'stop'));
  expect(marked(turn)[1]).toBe('<|tool_call_begin|>functions.run');
});

it('says which side is unknown', () => {
  expect(describeSides(turnOf([{ type: 'text', text: 'Hello' }]))).toMatchObject({
    hasText: true,
    hasMessage: false,
  });
  expect(describeSides(turnOf(parsedAs([], kimiMessage())))).toMatchObject({
    hasText: false,
    hasMessage: true,
  });
});
