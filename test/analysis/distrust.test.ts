/** Evidence that does not add up gives no finding and no cause. */
import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { BASH, delivered, turnOf } from '../rules/harness';
import { fixture } from '../support/files';
import { recordingRecords } from '../support/recordings';
import { readTurn } from '../support/turns';

const codes = (notes) => notes.map(({ code }) => code);

test("mlx-lm's tokens, which do not spell its reply, are left out", () => {
  const turn = readTurn(fixture('recordings', 'mlx-lm-0.32', 'healthy-call.tokens.jsonl'));
  expect([turn.findings, turn.calls[0].arguments]).toEqual([[], { command: 'git status' }]);
  expect(codes(turn.notes)).toContain('tokens-untrusted');
  expect(turn.cannotAsk).toContain('no token IDs');
});

const PROSE = { content: 'The build fails because a header file is missing from the list of sources.' };
const call = (command) => ({ tool_calls: [delivered('bash', { command })] });
const XML =
  '<tool_call>\n<function=bash>\n<parameter=command>\nls a b\n</parameter>\n</function>\n</tool_call>';

test.each([
  ['its own', PROSE.content, PROSE, true],
  ["in the vocabulary's spelling", PROSE.content.replaceAll(' ', 'Ġ'), PROSE, false],
  ['other candidates', 'A make breaks since the include files was absent in a set with files!', PROSE, false],
  [
    "only the answer's",
    PROSE.content,
    { ...PROSE, reasoning_content: 'Hmm, let me wonder. '.repeat(50) },
    true,
  ],
  ['mostly markup', XML, call('ls a b'), true],
  ['of a value that the parser changed', XML, call('echo something else'), true],
])('tokens that are %s', (_, text, message, trusted) => {
  const content = text.match(/[^]{1,4}/g).map((token) => ({ token, logprob: -0.1 }));
  const frames = [{ choices: [{ message, finish_reason: 'stop', logprobs: { content } }] }];
  expect(codes(turnOf({ request: { tools: [BASH] }, frames }).notes).includes('tokens-untrusted')).toBe(
    !trusted,
  );
});

test('speculative decoding is named where it hides probabilities', () => {
  const hidden = (folder) =>
    analyseRecords(recordingRecords(folder)).unchecked.find(({ code }) => code === 'speculative');
  expect(hidden('b9222-speculative').message).toContain('28 tokens');
  expect(hidden('b9222')).toBeUndefined();
});

test.each(['hermes', 'glm', 'llama4'])('the dialect %s, which does not fit, blames no sampler', (dialect) => {
  const turn = analyseRecords(recordingRecords('ik-2025-12-dot-prefix'), { dialect });
  expect(turn.findings[0]).toMatchObject({ rule: 'anomalous-prefix', cause: 'unknown' });
  expect(codes(turn.notes)).toContain('grammar-misfit');
});

test('a call that the server read is not broken for a dialect that does not fit it', () => {
  const parts = { request: { tools: [BASH] }, raw: XML, message: call('ls a b') };
  expect(turnOf(parts, { dialect: 'hermes' }).findings).toEqual([]);
});

test('the markers of a family that is not known are no leak in raw text', () => {
  const turn = turnOf({
    request: { tools: [BASH] },
    raw: '<|tool_calls|><|call:name|>bash<|call:args|>{"command": "ls"}',
  });
  expect([turn.findings, codes(turn.unchecked).includes('unknown-call-form')]).toEqual([[], true]);
});
