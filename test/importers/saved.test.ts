import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { recordLine } from '../../src/trace/records';
import { Transcript } from '../../src/storage/reading/transcript';
import { fixture } from '../support/files';
import { readRecording, recordingRecords } from '../support/recordings';
import { commandsOf, hermesCall, lines, pretty, response, rulesOf, skipsOf, turnsOf } from './helpers';
import { SAVED_WAYS } from './saved-ways';

const xmlCall = (value) =>
  `<tool_call>\n<function=bash>\n<parameter=command>\n${value}\n</parameter>\n</function>\n</tool_call>`;
const fence = (text) => `\`\`\`\n${text}\n\`\`\`\n`;
const dump = (...pieces) =>
  pieces.map((piece, at) => `token ${String(at + 1).padStart(6)}: '${piece}'\n`).join('');

/** Values that look like wrappings. */
const LOOKALIKES = [
  '  indented\n    more  \n',
  '> quoted\n> twice',
  'cat <<E\n```\ncode\n```\n```sh\nls\n```\nE',
  'web-1  | up\n2026-01-01T10:00:00Z done',
  'x\n<details>\ny\n</details>',
];

const mustOpen = (name) =>
  !JSON.parse(readFileSync(fixture('cases', name, 'expect.json'), 'utf8')).may_refuse;

const SAMPLES = {
  ...Object.fromEntries(
    readdirSync(fixture('cases'))
      .filter(mustOpen)
      .map((name) => {
        const input = readdirSync(fixture('cases', name)).find((file) => file.startsWith('input.'));
        return [name, readFileSync(fixture('cases', name, input), 'utf8')];
      }),
  ),
  ...Object.fromEntries(LOOKALIKES.map((value, at) => [`lookalike ${at}`, xmlCall(value)])),
  'a dump of lookalikes': dump(
    ...xmlCall('@').split('@').toSpliced(1, 0, 'a', '\n    ', '\n\n', '\n> ', '```', '\n\t', 'b'),
  ),
  'a trace': recordingRecords('ik-2025-12-dot-prefix').map(recordLine).join(''),
  'a messages stream': readRecording('b9222', 'messages.sse'),
  'a verbose log': readRecording('b7423-verbose-dot-prefix', 'server.log'),
};

async function resultOf(content) {
  const transcript = await Transcript.fromStream('sample', [Buffer.from(content)]);
  return Array.from({ length: transcript.turnCount }, (_, index) => {
    const { dialect, calls, findings, tokens } = transcript.turn(index);
    return {
      dialect,
      tokens: tokens.count,
      calls: calls.map((call) => [call.name, call.arguments]),
      findings: findings.map(({ rule, severity, cause, token, emitted }) => [
        rule,
        severity,
        cause,
        token,
        emitted,
      ]),
    };
  });
}

test.each(Object.keys(SAMPLES))('%s gives the same however it is saved', async (name) => {
  const clean = await resultOf(SAMPLES[name]);
  for (const [way, save] of Object.entries(SAVED_WAYS))
    expect.soft(await resultOf(save(SAMPLES[name])).catch(String), way).toEqual(clean);
});

describe('a clean file is not unwrapped', () => {
  test.each([...LOOKALIKES, 'printf "\x1b[31mred"', 'a\r\nb'])('the value %j', (value) => {
    expect(commandsOf(xmlCall(value))).toEqual([[value]]);
  });

  test.each([
    `Like this:\n${fence(hermesCall('example'))}Now:\n${hermesCall('ls')}`,
    `<think>\n${fence(hermesCall('example'))}</think>\nNo.`,
    '<|tool_call>call:write{content:<|"|>def f():\n    a\n    b<|"|>}<tool_call|>',
    ` ${hermesCall('ls')}`,
    `> As you said,\n\n${hermesCall('ls')}`,
  ])('the text %j', (text) => {
    expect(turnsOf(text).map((turn) => turn.text)).toEqual([text]);
  });
});

describe('a paste', () => {
  test('of several fences gives a turn for each, whatever their forms', () => {
    const blocks = [
      hermesCall('a'),
      hermesCall('b'),
      pretty(response('c')),
      dump(hermesCall('d')),
      hermesCall('e'),
    ];
    expect(commandsOf(blocks.map(fence).join('\nAnd then:\n'))).toEqual([...'abcde'].map((name) => [name]));
  });

  test('whose first line lost its indentation', () => {
    expect(commandsOf(SAVED_WAYS.indentation(xmlCall('ls\n  -l')).trimStart())).toEqual([['ls\n  -l']]);
    const pieces = xmlCall('@').split('@').toSpliced(1, 0, '\n ');
    expect(commandsOf(SAVED_WAYS.indentation(dump('So', ...pieces)).trimStart())).toEqual([['\n ']]);
  });

  test('that starts and ends in the middle of a line loses those lines, and names the last', () => {
    const stream = readRecording('b9222', 'chat-stream.sse').replace('data: [DONE]\n\n', '').slice(40, -40);
    expect(commandsOf(stream)).toEqual([['git checkout -f']]);
    expect(skipsOf(stream)).toEqual([
      expect.stringMatching(/^Line 1 /),
      expect.stringMatching(`^Line ${stream.split('\n').length} `),
    ]);
  });

  test('with a line broken in two loses only that line', () => {
    const stream = readRecording('b9222', 'chat-stream.sse').replace(/(" checkout".*?)\],/, '$1\n],');
    expect(turnsOf(stream)).toHaveLength(1);
    expect(skipsOf(stream)).not.toEqual([]);
  });

  test('with no blank lines between its events', () => {
    const stream = readRecording('b9222', 'chat-stream.sse').replaceAll('\n\n', '\n');
    expect(commandsOf(stream)).toEqual([['git checkout -f']]);
  });

  test('whose numbers became text keeps its call', () => {
    expect(commandsOf(pretty(response('ls')).replace('"index": 0', '"index": "0"'))).toEqual([['ls']]);
  });

  test('with padded lines or mixed endings', () => {
    expect(commandsOf(xmlCall('ls').replaceAll('\n', '  \n'))).toEqual([['ls']]);
    expect(commandsOf(xmlCall('ls').replace('command>\n', 'command>\r\n'))).toEqual([['ls']]);
  });

  test('says where it could mean two things', () => {
    const notes = (content) =>
      turnsOf(content)[0]
        .notes.map(({ message }) => message)
        .join();
    expect(notes(SAVED_WAYS.CRLF(xmlCall('a\nb')))).toContain('CRLF');
    expect(notes(xmlCall('\x1b[1mls'))).toContain('colour codes');
    expect(notes(Buffer.from(xmlCall('café'), 'latin1'))).toMatch(/not valid UTF-8.*line 4/);
  });

  test.each(Object.keys(SAVED_WAYS))('of nothing recognisable is refused, with %s', async (way) => {
    await expect(resultOf(SAVED_WAYS[way]('Buy milk.\nAnd tea.\n'))).rejects.toThrow('Tokenscope opens');
  });
});

describe('raw text', () => {
  test('may be a call with no markers', () => {
    const call = '{"name": "bash", "arguments": {"command": "ls"}}';
    expect(commandsOf(call)).toEqual([['ls']]);
    expect(commandsOf(`It printed:\n\`\`\`json\n${call}\n\`\`\`\n`)).toEqual([['ls']]);
  });

  test('may stop in the name of its call', () => {
    expect(turnsOf('<tool_call>\nbash').map(rulesOf)).toEqual([['truncated-call']]);
  });

  test("keeps its call beside the server's error", () => {
    const error = lines({ error: { code: 500, message: 'It broke.', type: 'server_error' } });
    for (const text of [`${hermesCall('ls')}\n${error}`, error + hermesCall('ls')]) {
      expect(commandsOf(text)).toEqual([['ls']]);
      expect(turnsOf(text).map(rulesOf)).toEqual([['server-error']]);
    }
  });
});
