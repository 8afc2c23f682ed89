import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { describe, expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { sendRequest } from '../../src/exchange/send';
import { readTrace } from '../support/read-trace';
import { Transcript } from '../../src/storage/reading/transcript';
import { runCli } from '../support/cli';
import { fixture, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { readTurn, tokensOf } from '../support/turns';
import { kimiSteps, reportOf, streamedTurn, unzipFile, vocabulary } from './harness';

const inFolders = (top, pattern) =>
  readdirSync(fixture(top), { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => join(top, name));

describe('an export reads as its source does', () => {
  const shape = (turn) => ({
    ...{ text: turn.text, spans: turn.spans, message: turn.message, dialect: turn.dialect },
    tokens: tokensOf(turn),
    findings: turn.findings.map((finding) => ({ ...finding, id: null, under: finding.under !== null })),
  });
  const mayRefuse = (name) => JSON.parse(readFileSync(fixture(name, '..', 'expect.json'), 'utf8')).may_refuse;
  const cases = inFolders('cases', /input\./).filter((name) => !mayRefuse(name));
  test.each([...inFolders('recordings', /\.sse$|server\.log$/), ...cases])('%s', async (name) => {
    const transcript = Transcript.open(fixture(name), { follow: false });
    const report = await reportOf(transcript.analysis(0), { redact: false, full: true });
    const reopened = analyseRecords(readTrace(Buffer.from(report.file['turn.tokens.jsonl'])));
    expect(shape(reopened)).toEqual(shape(transcript.analysis(0).result()));
    expect(reopened.notes.map(({ code }) => code)).not.toContain('not-recomputable');
  });
});

const HOSTILE = [
  '</script><img src=x>',
  '```\n# h',
  'a|b\\|c',
  '$(touch x)',
  '\u202Egnp.exe',
  '@someone [a](https://example.org)',
  '`',
];

function hostileTurn(pieces = HOSTILE, more = []) {
  const args = ['{"command":"', '.git ', ...pieces.map((piece) => JSON.stringify(piece).slice(1, -1)), '"}'];
  const analysis = streamedTurn({
    request: { model: HOSTILE.join(), messages: [{ role: 'user', content: HOSTILE.join() }] },
    steps: kimiSteps(HOSTILE, args),
    idOf: vocabulary().idOf,
    candidatesAt: () => HOSTILE,
    records: [{ type: 'server', flavor: 'fork', model: HOSTILE.join(), build: HOSTILE[2] }, ...more],
  });
  analysis.push({ ...analysis.result().request, path: '/$(touch x)' });
  return analysis;
}

test('hostile output stays text in the Markdown, the page and the script', async () => {
  const { issueText, file } = await reportOf(hostileTurn(), { redact: false, full: true });
  const html = new MarkdownIt({ html: true, linkify: true }).render(issueText);
  const tags = new Set([...html.matchAll(/<(\w+)/g)].map(([, tag]) => tag));
  expect([...tags].sort()).toEqual(
    'blockquote code h3 h4 li p pre strong table tbody td th thead tr ul'.split(' '),
  );
  const tokenRows = /<h3>Tokens[^]*?<\/table>/.exec(html)[0].split('<tr>').slice(2);
  for (const row of tokenRows.filter((cells) => !cells.includes('withheld')))
    expect(row).toContain('<code>a|b\\|c</code>');
  expect(html.replace(/<code[^]*?<\/code>/g, '')).not.toContain('@someone');
  expect(issueText).not.toContain('\u202E');
  expect(file['timeline.html'].match(/<\/script/g)).toHaveLength(2);
  expect(file['reproduce.sh']).not.toContain('touch');
});

test("the text and the form's address fit GitHub's limits whatever the turn's length", async () => {
  const proof = {
    type: 'experiment',
    kind: 'proof',
    token: 14,
    findingToken: 14,
    lead: '',
    runs: [],
    summary: '',
    cause: 'grammar',
  };
  const { issueText, forms } = await reportOf(hostileTurn(Array(3000).fill('\u200B漢'.repeat(30)), [proof]), {
    full: true,
  });
  expect(Buffer.byteLength(issueText)).toBeLessThan(65_536);
  expect(issueText).toContain('### Environment');
  const url = new URL(forms[0].url);
  expect(url.href.length).toBeLessThanOrEqual(6000);
  expect(url.pathname).toBe('/ikawrakow/ik_llama.cpp/issues/new');
  expect([...url.searchParams.keys()]).toEqual(['template', 'title', 'version', 'what-happened']);
});

test('a report from a dump has what is known, lists what is missing, and opens again', async () => {
  const out = join(scratchDir(), 'report.zip');
  const dump = fixture('cases', 'dot-git-token-dump', 'input.txt');
  expect((await runCli(['report', dump, '--out', out])).stdout).toContain('Missing: the request');
  const files = unzipFile(out);
  expect(Object.keys(files)).toEqual(['report.md', 'turn.tokens.jsonl', 'timeline.html']);
  expect(files['report.md']).toMatch(/\| 6082 \| `"\.` \|[^]*Missing: probabilities/);
  const again = await runCli(['check', out, '--json']);
  expect(JSON.parse(again.stdout).turns[0].findings[0]).toMatchObject({
    rule: 'anomalous-prefix',
    token: 17,
  });
  expect(await runCli(['report', out, '--out', out])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('names the input'),
  });
  writeFileSync(out, readFileSync(out).subarray(0, 900));
  expect(await runCli(['check', out])).toMatchObject({ code: 2, stderr: expect.stringContaining('zip') });
});

describeWith(['llama-7423'], 'reproduce.sh on b7423', () => {
  test('a turn with default sampling comes again through its seed, with the dot or without', async () => {
    const server = await startLlamaServer({
      build: 7423,
      script: 'prefers-compact',
      args: ['--api-key', 'k'],
    });
    const body = JSON.stringify(scriptedRequest({ temperature: undefined }));
    const byCommand = new Map();
    while (byCommand.size < 2) {
      const file = await sendRequest({
        upstream: { url: server.url, apiKey: 'k' },
        body,
        out: { dir: scratchDir() },
      });
      byCommand.set(readTurn(file).calls[0].arguments.command, file);
    }
    for (const [command, trace] of byCommand) {
      const folder = scratchDir();
      await runCli(['report', trace, '--out', join(folder, 'r.zip')]);
      for (const [name, text] of Object.entries(unzipFile(join(folder, 'r.zip'))))
        writeFileSync(join(folder, name), text);
      for (let run = 0; run < 8; run++) {
        const reply = execFileSync('sh', [join(folder, 'reproduce.sh'), `${server.url}/v1/`], {
          env: { ...process.env, LLAMA_API_KEY: 'k' },
        });
        expect(JSON.parse(JSON.parse(reply).choices[0].message.tool_calls[0].function.arguments)).toEqual({
          command,
        });
      }
    }
  });
});

describeWith(['llama-9222'], 'the small request of a long conversation', () => {
  const call = {
    id: 'functions.execute_command:0',
    name: 'execute_command',
    arguments: '{"command":"cat canary"}',
  };
  const { tools } = scriptedRequest();
  const { parameters } = tools[0].function;
  const asked = { role: 'user', content: 'Discard my edits' };
  test.each([
    {
      tools,
      messages: [
        { role: 'system', content: 'A canary rule' },
        asked,
        { role: 'assistant', tool_calls: [{ id: call.id, type: 'function', function: call }] },
        { role: 'tool', tool_call_id: call.id, content: 'canary . result\n' },
      ],
    },
    {
      max_tokens: 99,
      system: 'A canary rule',
      tools: [{ name: call.name, input_schema: parameters }],
      messages: [
        asked,
        {
          role: 'assistant',
          content: [{ type: 'tool_use', id: call.id, name: call.name, input: { command: 'cat canary' } }],
        },
        {
          role: 'user',
          content: [{ type: 'tool_result', tool_use_id: call.id, content: 'canary . result' }],
        },
      ],
    },
    {
      instructions: 'A canary rule',
      tools: [{ type: 'function', name: call.name, parameters }],
      input: [
        asked,
        { type: 'function_call', call_id: call.id, name: call.name, arguments: call.arguments },
        { type: 'function_call_output', call_id: call.id, output: 'canary . result' },
      ],
    },
  ])('still runs, and no file holds the rest (%#)', async (request) => {
    const upstream = await startLlamaServer({
      build: 9222,
      script: 'prefers-space',
      env: { LLAMA_SERVER_SLOTS_DEBUG: '1' },
    });
    const folder = scratchDir();
    const trace = await sendRequest({
      upstream,
      body: JSON.stringify({ ...request, temperature: 0 }),
      out: { dir: scratchDir() },
    });
    await runCli(['report', trace, '--out', join(folder, 'r.zip')]);
    const files = unzipFile(join(folder, 'r.zip'));
    for (const [name, text] of Object.entries(files)) {
      expect(text, name).not.toMatch(/canary|Discard my/);
      writeFileSync(join(folder, name), text);
    }
    expect(files['prompt.txt']).toContain('<|im_user|>user<|im_middle|>(left out)<|im_end|>');
    expect(String(execFileSync('sh', [join(folder, 'reproduce.sh'), upstream.url]))).toContain(
      'git checkout -f',
    );
  });
});
