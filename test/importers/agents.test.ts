import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Import } from '../../src/importers/import';
import { sharesHistory } from '../../src/importers/json/history';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { assistant, lines, pretty, recordsOf, response, rulesOf, skipsOf, turnsOf, user } from './helpers';
import {
  ASKED,
  claudeReply,
  claudeUser,
  codexItem,
  codexLine,
  codexSaid,
  FAILED,
  gave,
  histories,
  piLine,
  piReply,
  text,
  use,
} from './histories';

const SAVED = histories();

async function checked(content) {
  const file = join(scratchDir(), 'history');
  writeFileSync(file, content);
  const { turns } = JSON.parse((await runCli(['check', '--json', file])).stdout);
  const parents = turns.map(({ parent }) => turns.findIndex(({ id }) => id === parent));
  return { turns, parents };
}

const requestsOf = (content) =>
  recordsOf(content).map((records) =>
    JSON.parse(records.find(({ type }) => type === 'request').body).messages.map(({ content }) => content),
  );

test.each(Object.keys(SAVED))(
  '%s opens as a conversation with its finding and its result',
  async (name) => {
    const { turns, parents } = await checked(SAVED[name]);
    expect(parents).toEqual([-1, 0]);
    expect(turns[1].conversation).toBe(turns[0].id);
    expect(turns[0].calls.map(({ result }) => result)).toEqual([FAILED]);
    expect(turns.map(rulesOf)).toEqual([['anomalous-prefix'], []]);
  },
  60_000,
);

describe('Claude Code', () => {
  const start = claudeUser('u1', null, ASKED);

  test('calls of one reply stay together when their results fork the tree', () => {
    const file = lines(
      start,
      claudeReply('a1', 'u1', 'm1', use('c1', 'ls')),
      claudeUser('r1', 'a1', [gave('c1', 'one')]),
      claudeReply('a2', 'a1', 'm1', use('c2', 'pwd')),
      claudeUser('r2', 'a2', [gave('c2', 'two')]),
      claudeReply('a3', 'r1', 'm2', text('Done.')),
    );
    expect(requestsOf(file)).toEqual([[ASKED], [ASKED, '', 'one', 'two']]);
  });

  test('a server that gives every reply one ID still has a turn for each', () => {
    const file = lines(
      start,
      claudeReply('a1', 'u1', 'm', use('c1', 'ls'), 'tool_use', { requestId: 'r1' }),
      claudeUser('r1', 'a1', [gave('c1', 'one')]),
      claudeReply('a2', 'r1', 'm', text('Done.'), 'end_turn', { requestId: 'r2' }),
    );
    expect(requestsOf(file)).toEqual([[ASKED], [ASKED, '', 'one']]);
  });

  test('a sidechain is a conversation of its own, and a compaction stays linked', async () => {
    const summary = 'The user asked what has changed, and a subagent found that two files were edited today.';
    const { turns, parents } = await checked(
      lines(
        start,
        claudeReply('a1', 'u1', 'm1', use('c1', 'ls')),
        claudeUser('s1', null, 'List the files.', { isSidechain: true }),
        claudeReply('s2', 's1', 'm2', text('Two files.'), null, { isSidechain: true }),
        claudeUser('r1', 'a1', [gave('c1', 'Two files.')]),
        { type: 'system', subtype: 'compact_boundary', uuid: 'b', parentUuid: null, logicalParentUuid: 'r1' },
        claudeUser('u2', 'b', summary, { isCompactSummary: true }),
        claudeReply('a2', 'u2', 'm3', text('Done.')),
      ),
    );
    expect(parents).toEqual([-1, -1, 0, 2]);
    expect(turns[3].conversation).toBe(turns[0].id);
  }, 60_000);

  test('an API error is a failed turn, and no part of the history', () => {
    const file = lines(
      start,
      claudeReply('e', 'u1', 'm1', text('API Error: 500 out of memory'), null, { isApiErrorMessage: true }),
      claudeUser('u2', 'e', 'Again.'),
      claudeReply('a1', 'u2', 'm2', text('Done.')),
    );
    expect(turnsOf(file).map(({ outcome }) => outcome)).toEqual(['failed', 'answered']);
    expect(requestsOf(file)[1]).toEqual([ASKED, 'Again.']);
  });

  test('a reply whose last line is torn is cut, not empty', () => {
    const torn = SAVED.claude.slice(0, SAVED.claude.indexOf('.git status'));
    expect(turnsOf(torn).map((turn) => [turn.outcome, rulesOf(turn)])).toEqual([['cut', []]]);
    expect(skipsOf(torn)).toEqual(['Line 4 was skipped: the JSON that starts there is cut off.']);
  });

  test('a long history is shared by its turns', () => {
    const steps = Array.from({ length: 50 }, (_, at) => [
      claudeReply(`a${at}`, `u${at}`, `m${at}`, use(`c${at}`, 'ls')),
      claudeUser(`u${at + 1}`, `a${at}`, [gave(`c${at}`, 'files')]),
    ]);
    const records = recordsOf(lines(claudeUser('u0', null, ASKED), ...steps.flat())).flat();
    expect(records.filter(sharesHistory)).toHaveLength(50);
    expect(records.filter(({ type }) => type === 'result')).toEqual([
      { type: 'result', id: 'c49', text: 'files', failed: false },
    ]);
  });
});

test.each(['claude', 'codex', 'pi'])('%s gives the same turns when it pauses after every line', (name) => {
  const turns = [];
  const reader = new Import((turn, record) => record.type !== 'result' && (turns[turn] ??= []).push(record));
  for (const line of SAVED[name].split(/(?<=\n)/)) {
    reader.push(Buffer.from(line));
    reader.pause();
  }
  expect(turns).toEqual(recordsOf(SAVED[name]));
});

test("Codex's custom call keeps its text, and a rollback leaves the history", () => {
  const file = lines(
    codexSaid('user', 'One.'),
    codexItem({ type: 'custom_tool_call', name: 'apply_patch', call_id: 'c1', input: '*** Begin Patch' }),
    codexItem({ type: 'custom_tool_call_output', call_id: 'c1', output: 'ok' }),
    codexLine('event_msg', { type: 'thread_rolled_back', num_turns: 1 }),
    codexSaid('user', 'Two.'),
    codexSaid('assistant', 'Done.'),
  );
  expect(turnsOf(file)[0].calls[0].arguments).toEqual({ input: '*** Begin Patch' });
  expect(recordsOf(file)[0]).toContainEqual({ type: 'result', id: 'c1', text: 'ok' });
  expect(requestsOf(file)).toEqual([['One.'], ['Two.']]);
});

test("pi's branches, stopped replies and compactions each have their own history", () => {
  const file =
    SAVED.pi +
    lines(
      piLine(
        '5',
        '1',
        piReply({ type: 'toolCall', id: 'c2', name: 'bash', arguments: { command: 'echo "' } }, 'aborted'),
      ),
      piLine('6', '4', user('More.')),
      { type: 'compaction', id: '7', parentId: '6', summary: 'So far.', firstKeptEntryId: '4' },
      piLine('8', '7', piReply(text('Done.'), 'stop')),
    );
  expect(requestsOf(file).slice(2)).toEqual([[ASKED], ['So far.', 'That failed.', 'More.']]);
  expect(
    turnsOf(file)
      .slice(2)
      .map((turn) => [turn.outcome, rulesOf(turn)]),
  ).toEqual([
    ['cut', []],
    ['answered', []],
  ]);
});

test('a HAR gives its exchanges with a model in time order, whatever their bodies', async () => {
  const entry = (second, path, messages, content) => ({
    startedDateTime: `2026-01-02T03:04:0${second}Z`,
    request: {
      method: 'POST',
      url: `http://localhost:8080${path}`,
      postData: { text: JSON.stringify({ messages }) },
    },
    response: { status: 200, content },
  });
  const chat = '/v1/chat/completions';
  const later = [
    user(ASKED),
    assistant('.git status'),
    { role: 'tool', tool_call_id: 'c1', content: FAILED },
  ];
  const chunk = { choices: [{ index: 0, delta: { content: 'Ça va.' }, finish_reason: 'stop' }] };
  const stream = Buffer.from(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`).toString('base64');
  const entries = [
    entry(2, chat, later, { text: stream, encoding: 'base64' }),
    entry(1, chat, [user(ASKED)], { text: JSON.stringify(response('.git status')) }),
    entry(3, '/v1/messages/count_tokens', later, { text: '{"input_tokens":9}' }),
    entry(4, '/telemetry', ['clicked'], { text: 'ok' }),
    entry(5, chat, [user('Other.')], { size: 0 }),
  ];
  const har = pretty({ log: { entries } });
  const { turns, parents } = await checked(har);
  expect(parents).toEqual([-1, 0, -1]);
  expect(turns[0].calls[0].result).toBe(FAILED);
  expect(turns.map(rulesOf)).toEqual([['anomalous-prefix'], [], []]);
  expect(turnsOf(har)[1].message.content).toBe('Ça va.');
  expect(turnsOf(har)[2].outcome).toBe('cut');
}, 60_000);

test("Cline's native calls get the results that follow them as text", () => {
  const file = JSON.stringify([
    user([text('<task>Look.</task>'), text('<environment_details></environment_details>')]),
    { role: 'assistant', content: [use('c1', 'ls'), use('c2', 'pwd')] },
    user([text("[Bash for 'ls'] Result:\none"), text("[Bash for 'pwd'] Result:\ntwo"), text('Go on.')]),
  ]);
  expect(recordsOf(file)[0].filter(({ type }) => type === 'result')).toEqual([
    { type: 'result', id: 'c1', text: 'one' },
    { type: 'result', id: 'c2', text: 'two' },
  ]);
});

test('a call left as text in a history is a fault, though the history holds no tools', () => {
  const leaked = '<tool_call>\n{"name": "Bash", "arguments": {"command": "ls"}}\n</tool_call>';
  const [turn] = turnsOf(
    lines(claudeUser('a', null, ASKED), claudeReply('b', 'a', 'm1', text(leaked), 'end_turn')),
  );
  expect(turn.findings).toMatchObject([{ rule: 'unparsed-call', severity: 'error' }]);
  expect(turn.findings[0].cause).not.toBe('client');
});
