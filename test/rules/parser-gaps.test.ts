import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { TurnAnalysis } from '../../src/analysis/analyse';
import { parserMismatch } from '../../src/rules/turn/parser-mismatch';
import { fixture } from '../support/files';
import { END, responseWith } from '../support/turns';
import { delivered } from './harness';

function judge(records) {
  const analysis = new TurnAnalysis();
  for (const record of [...records, END]) analysis.push(record);
  const context = analysis.ruleContext();
  return { found: [...parserMismatch.check(context)], skipped: [...parserMismatch.skipped(context)] };
}

const reply = (...calls) => ({ type: 'frame', json: responseWith({ tool_calls: calls }) });

describe('an unstreamed reply that lists fewer tokens than it counts', () => {
  const whole = (args, change = () => undefined) => {
    const json = JSON.parse(readFileSync(fixture('cases', 'parser-fault-after-emoji', 'input.json'), 'utf8'));
    json.choices[0].message.tool_calls[0].function.arguments = JSON.stringify(args);
    change(json.choices[0].logprobs.content, json);
    delete json.__verbose;
    return judge([{ type: 'frame', json }]);
  };
  const drop = (entries) => {
    entries.splice(
      entries.findIndex(({ token }) => token === ' checkout'),
      1,
    );
    entries.splice(
      entries.findIndex(({ token }) => token === '🧹'),
      1,
    );
  };

  test('is checked whole where an emoji accounts for them', () => {
    expect(whole({ command: 'git checkout -f' })).toEqual({ found: [], skipped: [] });
    expect(whole({ command: 'git checkout -f .' }).found).toMatchObject([{ kind: 'value' }]);
    expect(whole({ command: 'git checkout -f', more: 1 }).found).toMatchObject([{ kind: 'added-argument' }]);
  });

  test('is not blamed for what a missing token may have spelled, and says so', () => {
    expect(whole({ command: 'git checkout -f' }, drop)).toMatchObject({
      found: [],
      skipped: [{ code: 'call-gaps', message: expect.stringContaining('`command`') }],
    });
  });

  test('is still blamed for text that the client did not get', () => {
    expect(whole({ command: 'checkout -f' }, drop).found).toMatchObject([{ kind: 'value' }]);
  });
});

test('a gap in one value leaves the others in the check', () => {
  const pieces = [
    '<tool_call>',
    '\n{"name": "bash", "arguments": {"cwd": "',
    '/a',
    null,
    '", "command": "',
    'ls',
    '"}}\n',
    '</tool_call>',
  ];
  const tokens = pieces.flatMap((piece, index) =>
    piece === null ? [] : [{ type: 'token', index, id: index, piece }],
  );
  expect(judge([...tokens, reply(delivered('bash', { cwd: '/a/b', command: 'pwd' }))])).toMatchObject({
    found: [{ argument: 'command' }],
    skipped: [{ code: 'call-gaps', message: expect.stringContaining('`cwd` of `bash` was') }],
  });
});

test('a reply with no raw text says that it was not compared', () => {
  expect(judge([reply(delivered('bash', {}))]).skipped).toMatchObject([{ code: 'no-raw-text' }]);
});

test('a parsed reply is held to the limit on calls', () => {
  const json = responseWith({
    tool_calls: Array(50_001)
      .fill(delivered('bash', {}))
      .map((call, at) => ({ ...call, id: `c${at}` })),
  });
  expect(() => judge([{ type: 'frame', json }])).toThrow(expect.objectContaining({ code: 'over-limit' }));
});
