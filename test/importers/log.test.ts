import { readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { fixture } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { readRecording } from '../support/recordings';
import { scriptedRequest } from '../support/scripted-model';
import { recordsOf, rulesOf, skipsOf, turnsOf } from './helpers';

const logOf = (folder) => readFileSync(fixture('recordings', folder, 'server.log'));
const tokensOf = ({ tokens }) => Array.from({ length: tokens.count }, (_, at) => tokens.at(at));
const codesOf = (turn) => turn.notes.map(({ code }) => code);
const slot = (task, text) => `slot process_toke: id  ${task} | task ${task} | ${text}\n`;
const token = (task, count, id, piece) =>
  slot(task, `n_decoded = ${count}, n_remaining = -1, next token: ${id} '${piece}'`);
const post = (task) => `que          post: new task, id = ${task}/1, front = 0\n`;
const grammar = (text) =>
  `srv  params_from_: Grammar: root ::= "${text}"\n\nsrv  params_from_: Grammar lazy: false\n`;

describe.each([
  ['b7423-verbose-dot-prefix', '.git checkout -f', ['anomalous-prefix', 'grammar-override']],
  ['b9222-verbose', 'git checkout -f', []],
  ['ik-2025-12-dot-prefix', '.git checkout -f', ['anomalous-prefix', 'grammar-override']],
])('%s', (folder, command, rules) => {
  test('the log alone gives the whole turn', () => {
    const [turn, ...others] = turnsOf(logOf(folder));
    const tokens = tokensOf(turn);
    expect(others).toEqual([]);
    expect(turn.calls.map((call) => call.arguments)).toEqual([{ command }]);
    expect(rulesOf(turn)).toEqual(rules);
    expect(turn.findings.every(({ cause }) => cause === 'grammar')).toBe(true);
    expect(tokens.map(({ state }) => state[0]).join('')).toMatch(/^w{11}a{17}c$/);
    expect(tokens.filter(({ p }) => p !== null).length).toBeGreaterThanOrEqual(15);
    expect(turn.text).toContain('edits 🧹</think>');
    expect(JSON.parse(turn.request.body)).toMatchObject(JSON.parse(readRecording(folder, 'request.json')));
    expect(turn.prompt).toContain('Throw away my local changes.');
    expect(turn.notes).toEqual([]);
  });

  test('where the bytes are cut changes nothing, and a restart is a new turn', () => {
    expect(recordsOf(logOf(folder), 7)).toEqual(recordsOf(logOf(folder)));
    expect(turnsOf(Buffer.concat([logOf(folder), logOf(folder)])).map(rulesOf)).toEqual([rules, rules]);
  });

  test('a log that starts or stops mid-turn keeps its positions', () => {
    const lines = logOf(folder).toString().split('\n');
    const at = lines.findIndex((line) => /n_decoded ?= ?4\b/.test(line));
    const [rest, ...others] = turnsOf(lines.slice(at).join('\n'));
    expect([rest.tokens.count, rest.calls[0].arguments.command, others]).toEqual([29, command, []]);
    expect(codesOf(rest)).toContain('starts-mid-turn');
    expect(
      turnsOf(lines.slice(0, at + 1).join('\n')).map(({ tokens, end }) => [tokens.count, end.reason]),
    ).toEqual([[4, 'stopped']]);
  });
});

test('a damaged token line costs that token', () => {
  const log = token(0, 1, 5, 'a') + slot(0, 'n_decoded = 2, n_rem') + token(0, 3, 7, 'c');
  expect(tokensOf(turnsOf(log)[0]).map(({ piece }) => piece)).toEqual(['a', null, 'c']);
  expect(skipsOf(log)).toEqual([expect.stringContaining('Line 2')]);
});

test('a speculative batch, whose tokens share a position, keeps its order', () => {
  expect(turnsOf(token(0, 1, 5, 'a') + token(0, 3, 6, 'b') + token(0, 3, 7, 'c'))[0].text).toBe('abc');
});

test('grammars go to their own tasks, and to none where their lines overlap', () => {
  const tokens = token(1, 1, 6, 'b') + token(0, 1, 5, 'a');
  const apart = turnsOf(grammar('a') + post(0) + grammar('b') + post(1) + tokens);
  expect(apart.map((turn) => turn.grammar.text.trim())).toEqual(['root ::= "b"', 'root ::= "a"']);
  for (const turn of turnsOf(grammar('a') + grammar('b') + post(0) + post(1) + tokens)) {
    expect([turn.grammar, codesOf(turn)[0]]).toEqual([null, 'grammar-ambiguous']);
  }
});

test('a request that fits two tasks goes to neither', () => {
  const request =
    'srv  log_server_r: request:  {"messages":[],"stream":true}\nsrv  log_server_r: response: \n';
  const turns = turnsOf(token(0, 1, 5, 'a') + token(1, 1, 6, 'b') + request);
  expect(turns.map((turn) => [turn.request, codesOf(turn)[0]])).toEqual(
    Array(2).fill([null, 'request-ambiguous']),
  );
});

test('a log without -v gives its errors', () => {
  const log = slot(0, 'processing task') + slot(0, 'stop processing: n_tokens = 2');
  expect(turnsOf(`${log}srv    send_error: task id = 1, error: no room\n`).map(rulesOf)).toEqual([
    ['server-error'],
  ]);
});

describe('the fork', () => {
  const pieces = [
    '<tool_call>',
    '{"name":"bash","arguments":{"command":',
    '".',
    'git status',
    '"}}',
    '</tool_call>',
  ];
  const lines = pieces.map((text, at) => {
    const fields = { id_slot: 0, id_task: 7, token: at + 1, token_text: text, n_decoded: at + 1 };
    return `${JSON.stringify({ tid: '1', timestamp: 1, level: 'VERB', function: 'process_token', line: 1, msg: 'next token', ...fields })}\n`;
  });
  const resampling = `[1767225600] Resampling because token 731: ' "' does not meet grammar rules\n`;

  test('a refusal just before a token is evidence of masking', () => {
    const [{ findings }] = turnsOf(lines.toSpliced(2, 0, resampling).join(''));
    expect(findings).toMatchObject([
      { rule: 'anomalous-prefix', cause: 'grammar', message: expect.stringContaining('the grammar masked') },
    ]);
  });

  test('a refusal elsewhere is not pinned on a token', () => {
    for (const log of [resampling + lines.join(''), lines.join('') + resampling]) {
      const [turn] = turnsOf(log);
      expect([turn.findings[0].cause, codesOf(turn)[0]]).toEqual(['unknown', 'resampling-unplaced']);
    }
    expect(() => turnsOf(resampling)).toThrow('llama.log');
  });
});

for (const build of [7423, 9222]) {
  describeWith([`llama-${build}`], `b${build} with four busy slots`, () => {
    test('each turn has its own request, grammar, prompt and reply', async () => {
      const server = await startLlamaServer({ build, script: 'prefers-compact', args: ['-v', '-np', '4'] });
      const requests = Array.from({ length: 10 }, (_, at) => {
        const messages = [{ role: 'user', content: `Job ${at}.` }];
        const request = scriptedRequest({
          messages,
          stream: at % 3 > 0,
          n_probs: 2,
          max_tokens: 10 + 2 * at,
        });
        request.tools[0].function.name = `tool_${at}`;
        return JSON.stringify(request);
      });
      const replies = await Promise.all(
        requests.map(async (body) =>
          (await fetch(`${server.url}/v1/chat/completions`, { method: 'POST', body })).text(),
        ),
      );
      await vi.waitFor(() => expect(server.log().match(/request: +\{/g)).toHaveLength(10), 10_000);
      await server.stop();
      const turns = turnsOf(server.log()).sort((a, b) => a.tokens.count - b.tokens.count);
      expect(turns).toHaveLength(10);
      turns.forEach((turn, at) => {
        expect(turn.tokens.count).toBe(10 + 2 * at);
        // b7423 fails a stream that is cut inside its call, and then never shows what tells turns apart.
        const failed = replies[at].includes('"error"');
        expect(rulesOf(turn).includes('server-error')).toBe(failed);
        if (!failed || turn.request) expect(turn.request?.body).toBe(requests[at]);
        if (!failed || turn.grammar) expect(turn.grammar.text).toContain(`tool_${at}`);
        if (failed) return;
        expect(turn.prompt).toContain(`Job ${at}.`);
        expect(turn.message.finishReason).toBe('length');
        expect(turn.tokens.at(1).p).toBeCloseTo(0.8);
      });
    });
  });
}
