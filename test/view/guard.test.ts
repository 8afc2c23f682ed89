import { expect, it } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { header, type TraceRecord } from '../../src/trace/records';
import { summarise } from '../../src/turn/summary';
import { FlowLayout } from '../../src/view/flow-layout';
import { describeGuard, editedArguments, isMendable } from '../../src/view/guard';
import { describeStatus } from '../../src/view/overview';
import { scriptedRequest } from '../support/scripted-model';
import { requestRecord } from '../support/turns';
import { END } from './turns';

const [DOTTED, SOUND] = ['{"command":".git status"}', '{"command":"git status"}'];
const HELD: TraceRecord = { type: 'held', reason: 'complete' };

const messageOf = (...calls: string[]) => ({
  ...{ reasoning: '', content: '', finishReason: 'tool_calls' },
  calls: calls.map((text, at) => ({ id: `c${at}`, name: 'execute_command', arguments: text })),
});

function turnWith(calls: string[], ...later: TraceRecord[]) {
  const tool_calls = messageOf(...calls).calls.map(({ id, ...call }) => ({ id, function: call }));
  const json = { choices: [{ message: { role: 'assistant', tool_calls }, finish_reason: 'tool_calls' }] };
  return analyseRecords([
    header('proxy'),
    requestRecord(scriptedRequest()),
    { type: 'frame', json },
    ...later,
  ]);
}

const stop = (...offer: string[]): TraceRecord => ({
  type: 'breakpoint',
  until: '2030-01-01T00:00:00Z',
  offer: offer.length > 0 ? messageOf(...offer) : undefined,
});
const mended = (...calls: string[]): TraceRecord => ({
  ...{ type: 'guard', outcome: 'mended', how: 'go-on', asked: false },
  delivered: messageOf(...calls),
});

it('a held turn is live until the guard has done', () => {
  expect(describeStatus(turnWith([DOTTED], HELD))).toEqual({ kind: 'live', text: 'Held' });
  expect(describeStatus(turnWith([DOTTED], HELD, mended(SOUND), END)).kind).toBe('ended');
});

it('the guard is worth offering for a fault, and not for a sound call', () => {
  expect([DOTTED, SOUND].map((call) => isMendable(summarise(turnWith([call], END))))).toEqual([true, false]);
});

it('each mended value stands under its faulty one, on whichever page it falls', () => {
  const turn = turnWith([DOTTED, SOUND, DOTTED], HELD, mended(SOUND, SOUND, '{"command":"ls"}'), END);
  const layout = new FlowLayout(turn, 80);
  const rows = layout.rows(0, layout.rowCount);
  const mends = rows.flatMap(({ mend }, at) => (mend ? [{ ...mend, at }] : []));
  expect(mends.map(({ value }) => value.parts.map(({ text }) => text).join(''))).toEqual([
    'git status',
    'ls',
  ]);
  for (const { spot, at } of mends) {
    expect(layout.rowOf(spot)).toBe(at - 1);
    expect(rows[at - 1]!.cells.some(({ severity }) => severity !== null)).toBe(true);
  }
  expect(rows).toHaveLength(layout.rowCount);
  expect(rows.flatMap((_row, at) => layout.rows(at, 1))).toEqual(rows);
});

it('an edit changes one string, and leaves the spelling of the rest', () => {
  const call = '{"id": 12345678901234567890, "command": ".git status", "n": 1.0}';
  const { values } = describeGuard(turnWith([call], HELD, stop()))!.breakpoint!;
  const value = values.find(({ text }) => text === '.git status')!;
  expect(editedArguments(value, 'echo "a"')).toBe(call.replace('.git status', 'echo \\"a\\"'));
});

it.each(['{"command":".git status\\r\\n"}', '{"command":"git status'])('%s is edited as JSON', (call) => {
  const { values } = describeGuard(turnWith([call], HELD, stop()))!.breakpoint!;
  expect(values[0]).toMatchObject({ text: call, around: null });
});

it('after an edit the breakpoint moves to the next faulty call', () => {
  const spotAfter = (...offer: string[]) =>
    describeGuard(turnWith([DOTTED, DOTTED], HELD, stop(...offer)))!.breakpoint!.spot!.offset!;
  expect(spotAfter(SOUND, DOTTED)).toBeGreaterThan(spotAfter(SOUND, SOUND));
});
