/** What builds after b9222 do. The recordings are of b11549, with a scripted model. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { isForcedByBudget } from '../../src/turn/reasoning-budget';
import { fixture } from '../support/files';
import { readTrace } from '../support/read-trace';
import { faultsOf, tokensOf } from '../support/turns';
import { grammarOf, turnOf } from './grammar-turns';

const recorded = (name) => readFileSync(fixture('current', 'b11549', `${name}.tokens.jsonl`), 'utf8');
const read = (text) => analyseRecords(readTrace(Buffer.from(text)));

test('a grammar with an escaped hyphen is followed', () => {
  const turn = read(recorded('escaped-hyphen'));
  expect(turn.notes).toEqual([]);
  expect(tokensOf(turn).find(({ piece }) => piece === 'git').state).toBe('active');
});

test.each([
  ['the request', (text) => text],
  ["the server's command line", (text) => text.replace('thinking_budget_tokens', 'other')],
])('the tokens that a budget from %s forces are not put down to the grammar', (_, change) => {
  const turn = read(change(recorded('reasoning-budget')));
  expect(faultsOf(turn)).toEqual([]);
  const forced = tokensOf(turn).filter(({ index, piece }) => piece !== null && isForcedByBudget(turn, index));
  expect(forced.map(({ piece }) => piece).join('')).toBe(' Time is up.</think>');
});

const OPENED = ['<think>', 'Hm', '<tool_call>', '\n<function=bash>\n', '<parameter=command>'];
const CLOSED = ['\n</parameter>\n', '</function>\n', '</tool_call>'];
const GRAMMAR = grammarOf(
  'root ::= "<tool_call>\\n<function=bash>\\n<parameter=command>\\n" [^<]* "</parameter>\\n</function>\\n</tool_call>"',
  'verbose',
  { lazy: true, triggers: [{ kind: 'word', value: '<tool_call>' }], generationPrompt: '' },
);
const GREEDY = { type: 'settings', values: { temperature: 0 } };

test('an opener that ends the reasoning wakes the grammar, whose masked token is found', () => {
  const turn = turnOf(
    [...OPENED, ['\n.', { git: 0.97, '\n.': 0.02 }], 'git status', ...CLOSED],
    GRAMMAR,
    GREEDY,
  );
  expect(tokensOf(turn)[5].state).toBe('active');
  expect(turn.findings.find(({ rule }) => rule === 'anomalous-prefix')).toMatchObject({ cause: 'grammar' });
});

test('a build whose grammar sleeps on is not said to break it, nor to mask what the sampler could have skipped', () => {
  expect(
    tokensOf(turnOf([...OPENED, 'git status', ...CLOSED], GRAMMAR)).map(({ state }) => state),
  ).not.toContain('violated');
  const sampled = turnOf([...OPENED, ['\n.', { git: 0.6, '\n.': 0.4 }], 'git status', ...CLOSED], GRAMMAR, {
    type: 'settings',
    values: { temperature: 1 },
  });
  expect(sampled.findings.map(({ cause }) => cause)).not.toContain('grammar');
});

test('tokens that do not fit a grammar with a huge repetition show that the server refused it', () => {
  const grammar = grammarOf('root ::= "a" [b]{0,524288}');
  expect(turnOf(['a', 'c'], grammar).findings).toMatchObject([{ kind: 'refused', cause: 'grammar' }]);
  const fitting = turnOf(['a', 'b'], grammar);
  expect([fitting.findings, fitting.unchecked.map(({ code }) => code)]).toEqual([
    [],
    expect.arrayContaining(['grammar-may-be-refused']),
  ]);
});
