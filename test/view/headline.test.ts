import { expect, it } from 'vitest';
import { deed } from '../../src/rules/wording';
import { causeSentence, contrast, evidenceOf } from '../../src/view/headline';
import { history } from '../rules/histories';
import { faultsOf, parsedCallTurn } from '../support/turns';

const path = '/srv/net.py';
const FILE = 'def fetch(url):\n    for attempt in range(max_retry_count):\n        reply = get(url)';
const edit = { path, old_string: FILE.replace('count', 'cnt'), new_string: 'pass' };
const [SLIP] = faultsOf(parsedCallTurn('edit', edit, history('Go', ['read', { path }, FILE])));

it('cuts two long texts down to where they differ', () => {
  const [wrote, meant] = contrast('0123456789😀abcdef', '0123456789😁abcdef', 3);
  expect(wrote.parts).toEqual([{ text: '…789' }, { text: '😀', look: 'mark' }, { text: 'abc…' }]);
  expect(meant.parts[1].text).toBe('😁');
});

it('gives the texts that a rule set against each other, in place of their lines', () => {
  expect(evidenceOf(SLIP)).toEqual([
    SLIP.evidence[0],
    {
      texts: [
        { label: 'File', text: expect.stringMatching(/max_retry_count\):$/) },
        { label: 'Call', text: expect.stringMatching(/max_retry_cnt\):$/) },
      ],
    },
  ]);
});

it('keeps the lines of a report that has only those, or whose texts were cut', () => {
  expect(evidenceOf({ ...SLIP, parts: null })).toEqual(SLIP.evidence);
  const evidence = ['File: `…count`', SLIP.evidence[2]];
  expect(evidenceOf({ ...SLIP, evidence })).toEqual(evidence);
});

it.each([
  ['client', deed('client', 'hung up'), 'The client hung up.'],
  ['server', deed('client', 'hung up'), 'The client hung up. The server caused this.'],
  [
    'sampler',
    { kind: 'sampled', wanted: 'a', p: 0.9 },
    'The model preferred `a` (90%), and the sampler picked this.',
  ],
  // The model's own word is not the cause's name.
  [
    'server',
    { kind: 'passed-over', wanted: 'server', p: 0.9 },
    'The model preferred `server` (90%). The server caused this.',
  ],
])('names the cause %s once', (cause, remark, sentence) => {
  expect(causeSentence({ ...SLIP, cause, parts: { statement: 'It is odd', remark } })).toBe(sentence);
});
