/** Logs in the orders in which ik_llama.cpp writes them. Its 2026 build logs no chunks. */
import { expect, test } from 'vitest';
import { tokensOf } from '../support/turns';
import { lines, rulesOf, turnsOf, user } from './helpers';

const entry = (msg, fields) => lines({ tid: '1', level: 'VERB', msg, ...fields });
const launch = (id_task, prompt_tokens = 'Hi') =>
  entry('slot is processing task', { id_slot: 0, id_task }) +
  entry('prompt tokenized', { id_task, prompt_tokens });
const tokens = (id_task, pieces = ['Hello', ' there'], last = true) =>
  pieces
    .map((token_text, at) => {
      const has_next_token = !last || at < pieces.length - 1;
      return entry('next token', { id_task, token: at + 1, token_text, n_decoded: at + 1, has_next_token });
    })
    .join('');
const release = (id_task) => entry('slot released', { id_task });
const run = (id, prompt?) => launch(id, prompt) + tokens(id) + release(id);
const exchange = (request, response?) =>
  entry('request', { path: '/v1/chat/completions' }) +
  entry('request', { request: JSON.stringify(request), response: response ? JSON.stringify(response) : '' });
const ask = (seed, stream, text = 'Hi') => ({ messages: [user(text)], seed, stream });
const answer = { choices: [{ finish_reason: 'stop', message: { content: 'Hello there' } }] };
const seedsOf = (log) => turnsOf(log).map(({ request }) => request && JSON.parse(request.body).seed);

test('a request that is logged as its stream starts is not given to the turn before', () => {
  const streamed = (id) => launch(id) + exchange(ask(id, true)) + tokens(id) + release(id);
  const log = run(1) + streamed(2) + streamed(3) + run(4) + exchange(ask(4, false), answer);
  expect(seedsOf(log)).toEqual([null, 2, 3, 4]);
  expect(turnsOf(log).map(({ message }) => message?.content)).toEqual([
    undefined,
    undefined,
    undefined,
    'Hello there',
  ]);
});

test('a reply that is logged late goes by its prompt, not to the latest turn', () => {
  const log = run(1, 'Job one') + run(2, 'Job two') + exchange(ask(1, false, 'Job one'), answer);
  expect(seedsOf(log)).toEqual([1, null]);
});

test('turns that ran side by side and fit alike are not guessed at', () => {
  const log = launch(1) + launch(2) + tokens(1) + tokens(2) + release(1) + release(2);
  expect(seedsOf(log + exchange(ask(1, false), answer))).toEqual([null, null]);
});

test('two streams of /completion, whose chunks have no numbers, stay apart', () => {
  const chunk = (content, stop) =>
    entry('data stream', { to_send: `data: ${JSON.stringify({ content, stop })}\n\n` });
  const streamed = (id) => run(id) + chunk('Hello', false) + chunk(' there', false) + chunk('', true);
  const turns = turnsOf(streamed(1) + streamed(2));
  expect(turns.map(({ text, end }) => [text, end.reason])).toEqual(
    Array(2).fill(['Hello there', 'complete']),
  );
  expect(turns.flatMap(({ notes }) => notes).filter(({ code }) => code.endsWith('ambiguous'))).toEqual([]);
});

test('a character whose start the log has lost does not break the grammar', () => {
  const grammar = 'Grammar: root ::= [^!]* "!"\nGrammar lazy: false\n';
  const pieces = ['a', '\uFFFD', 'byte: \\xa7', 'byte: \\xb9', 'b', 'byte: \\xc3', 'byte: \\xa9', '!'];
  const [turn] = turnsOf(grammar + launch(1) + tokens(1, pieces) + release(1));
  expect(rulesOf(turn)).toEqual([]);
  expect(tokensOf(turn).at(-1).state).toBe('active');
  expect(turn.text).toMatch(/bé!$/);
});

test('a slot that ends before its last token has lost its client', () => {
  const turns = turnsOf(launch(1) + tokens(1, undefined, false) + release(1) + run(2));
  expect(turns.map(({ end }) => end.reason)).toEqual(['client-left', 'complete']);
});

test('a whole llama.log is named as such', () => {
  const log =
    "[1767225600] Grammar trigger word: `<tool_call>`\n[1767225600] Resampling because token 7: 'a' does not meet grammar rules\n";
  expect(() => turnsOf(log)).toThrow('llama.log');
});
