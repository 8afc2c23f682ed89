/** Proofs that end in a fix, which then holds in a proxy. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import { check, prove } from '../../src/app/index';
import { fewest } from '../../src/experiments/proof/refusal/halving';
import { readFix } from '../../src/hooks/fix-file';
import { call, proxyTo } from '../proxy/harness';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { calling, result, user } from '../support/runs';
import { loadScript, scriptedRequest } from '../support/scripted-model';
import { passOn, startStandIn } from '../support/stand-in';
import { readTurn, toolOf } from '../support/turns';
import { afterCall, copier, copying, recordFault } from './planted';

const [TOOL] = scriptedRequest().tools;
const toolWith = (name, command) => ({
  type: 'function',
  function: { name, parameters: { type: 'object', properties: { command }, additionalProperties: false } },
});

/** Proves the request's fault, and sends it again through a proxy that has the saved fix. */
async function fixed(server, request) {
  const saveFix = join(scratchDir(), 'fix.json');
  const trace = await recordFault(server, request);
  const proof = await prove(trace, { upstream: server.url, saveFix });
  const proxy = await proxyTo(server.url, { fixes: [readFix(saveFix)] });
  await call(proxy.url, request);
  await proxy.turns(1);
  return { proof, trace, after: (await check(proxy.out)).turns[0] };
}

describeWith(['llama-9222'], 'a refused request', () => {
  const RULES = `
{%- for m in messages -%}
  {%- if m.role == 'system' and not loop.first %}{{ raise_exception('System message must be at the beginning.') }}{% endif -%}
  {%- if m.role == 'user' and not loop.first and messages[loop.index0 - 1].content == 'Twice' %}{{ raise_exception('Conversation roles must alternate user/assistant') }}{% endif -%}
  {%- if m.role == 'tool' and m.tool_call_id == 'long-call-id-1' %}{{ raise_exception('Tool call IDs should be alphanumeric strings with length 9!') }}{% endif -%}
{%- endfor -%}
{%- for t in tools or [] %}{% if t.function.name == 'browse' %}{{ raise_exception('No such tool here') }}{% endif %}{% endfor -%}`;
  let server;
  beforeAll(async () => {
    const script = loadScript('prefers-space');
    server = await startLlamaServer({
      build: 9222,
      script: { ...script, template: RULES + script.template },
    });
  });
  const step = (id) => [calling([id, 'ls', 'execute_command']), result(id, 'a.txt')];
  const others = Array.from({ length: 9 }, (_, at) =>
    toolWith(`tool_${at}`, { type: 'string', minLength: 1 }),
  );
  const unanchored = (name) => toolWith(name, { type: 'string', pattern: 'git', maxLength: 80 });

  test.each([
    [
      'message 4 of 5 (`system`)',
      { messages: [user('Go'), ...step('a'), { role: 'system', content: 'Be brief.' }, user('Again')] },
      [{ hook: 'system-as-user' }],
    ],
    [
      'message 2 of 4 (`user`)',
      { messages: [user('Twice'), user('Go'), ...step('a')] },
      [{ hook: 'join-messages' }],
    ],
    [
      'message 3 of 3 (`tool`)',
      { messages: [user('Go'), ...step('long-call-id-1')] },
      [{ hook: 'plain-call-ids' }],
    ],
    [
      'message 2 of 4 (`assistant`)',
      { messages: afterCall('ls', (called) => (called.arguments = '{"command": "ls')).messages },
      [{ hook: 'empty-broken-arguments' }],
    ],
    [
      '`pattern` in the schema of `search`',
      { tools: [TOOL, ...others, unanchored('search')] },
      [{ hook: 'drop-keywords', keywords: ['pattern'], tool: 'search' }],
    ],
    [
      '`pattern` in the schema of `find` and others',
      { tools: [TOOL, unanchored('find'), ...others, unanchored('search')] },
      [{ hook: 'drop-keywords', keywords: ['pattern'] }],
    ],
    [
      '`$ref` in the schema of `add`',
      { tools: [TOOL, toolOf('add', { value: { $ref: '#/$defs/Item' } })] },
      [{ hook: 'drop-keywords', keywords: ['$ref'], tool: 'add' }],
    ],
    [
      'the tool `browse`',
      { tools: [TOOL, toolWith('browse', { type: 'string' }), ...others] },
      [{ hook: 'drop-tools', tools: ['browse'] }],
    ],
    [
      'the field `response_format`',
      { response_format: { type: 'yaml' } },
      [{ hook: 'drop-fields', fields: ['response_format'] }],
    ],
  ])('is put down to %s, and rewritten', async (culprit, fields, hooks) => {
    const { proof, after } = await fixed(server, scriptedRequest(fields));
    expect(proof.summary).toBe(`The server refuses the request for ${culprit}.`);
    expect(proof.fix.hooks).toEqual(hooks);
    expect(after.calls).toMatchObject([{ arguments: { command: 'git checkout -f' } }]);
  });

  test('still has its call judged by the schema that the agent sent', async () => {
    const tools = [toolWith('execute_command', { type: 'string', pattern: 'svn' })];
    const { proof, after } = await fixed(server, scriptedRequest({ tools }));
    expect(proof.remedies[0].summary).toContain('The reply then has a fault of its own');
    expect(after.findings).toMatchObject([{ rule: 'schema-violation' }]);
  });

  test('gets no fix that leaves the agent no tool', async () => {
    const request = scriptedRequest({ tools: [toolWith('browse', { type: 'string' })] });
    const proof = await prove(await recordFault(server, request), { upstream: server.url });
    expect(proof.summary).toContain('for the tool `browse`');
    expect(proof.fix?.hooks ?? []).not.toContainEqual(expect.objectContaining({ hook: 'drop-tools' }));
  });
});

describeWith(['llama-7423'], 'the stray dot', () => {
  let server;
  beforeAll(async () => void (server = await startLlamaServer({ build: 7423, script: 'prefers-compact' })));

  test('ends in the guard for that fault, which its finding then shows', async () => {
    const { proof, trace, after } = await fixed(server, scriptedRequest());
    expect(proof.cause).toBe('grammar');
    expect(after.guard.delivered).toMatchObject([{ arguments: { command: 'git checkout -f' } }]);
    expect((await runCli(['check', trace])).stdout).toContain('The fix: The guard, for this fault: 0 of 20');
  });

  test('passes a guard that is for another fault', async () => {
    const hooks = [{ hook: 'guard', rules: ['unknown-tool'] }];
    const proxy = await proxyTo(server.url, {
      fixes: [{ format: 'tokenscope-fix', version: 1, hooks }] as never,
    });
    await call(proxy.url, scriptedRequest());
    await proxy.turns(1);
    expect((await check(proxy.out)).turns[0].calls).toMatchObject([{ delivered: true }]);
  });

  test('--save-fix adds to a fix, and leaves any other file alone', async () => {
    const [trace, file] = [await recordFault(server, scriptedRequest()), join(scratchDir(), 'my fix.json')];
    const run = () => runCli(['prove', trace, '--upstream', server.url, '--save-fix', file]);
    writeFileSync(file, '{"name": "my-package"}');
    expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining('It is not a fix') });
    expect(readFileSync(file, 'utf8')).toBe('{"name": "my-package"}');
    writeFileSync(file, '{"format": "tokenscope-fix", "version": 1, "model": "other.gguf", "hooks": []}');
    expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining('another model') });
    expect(readTurn(trace).experiments).toEqual([]);
    writeFileSync(file, '{"format": "tokenscope-fix", "version": 1, "hooks": [{"hook": "translate"}]}');
    expect((await run()).stdout).toContain(`add --fix '${file}' to`);
    expect(readFix(file).hooks.map(({ hook }) => hook)).toEqual(['translate', 'guard']);
  });
});

describeWith(['llama-9222'], 'a corrupt cache', () => {
  /** Before a real server, it bends every reply that uses the cache, for good or until a prompt is read whole. */
  async function corrupting(heals) {
    const real = await startLlamaServer({
      build: 9222,
      script: copier({ '_renderer_v2.py': 0.9999, '-renderer-v2.py': 0.0001 }),
    });
    const tokenize = (content) =>
      fetch(`${real.url}/tokenize`, { method: 'POST', body: JSON.stringify({ content }) });
    const [right] = (await (await tokenize('_renderer_v2.py')).json()).tokens.slice(-1);
    let isCorrupt = true;
    const url = await startStandIn(async (request, response) => {
      const given = await text(request);
      const asked = given ? JSON.parse(given) : undefined;
      const generates = /completions?$/.test(request.url);
      if (generates && asked.cache_prompt === false && heals) isCorrupt = false;
      const bends = generates && isCorrupt && asked.cache_prompt !== false;
      const body = bends ? JSON.stringify({ ...asked, logit_bias: [[right, -30]] }) : given;
      const answer = await passOn(real.url, request, body);
      response.writeHead(answer.status, {
        'content-type': answer.headers.get('content-type') ?? 'text/plain',
      });
      response.end((await answer.text()).replaceAll(/"logit_bias":\[\{[^\]]*\]/g, '"logit_bias":[]'));
    });
    await call(real.url, copying({}));
    return { url };
  }

  test.each([true, false])('is found by a cold read (which cures it for good: %s)', async (heals) => {
    const { proof, after } = await fixed(await corrupting(heals), copying({}));
    expect(proof.fix.hooks).toEqual([{ hook: 'set', fields: { cache_prompt: false } }]);
    expect(proof.cause).toBe('server');
    expect(after.findings).toEqual([]);
  });
});

describe('halving', () => {
  test.each([[[]], [[7]], [[0, 63]], [[5, 6, 40]]])(
    'finds the items %j of 64 in few tests',
    async (needed) => {
      let tests = 0;
      const holds = async (some) => ++tests > 0 && needed.every((item) => some.includes(item));
      expect(await fewest([...Array(64).keys()], holds)).toEqual(needed);
      expect(tests).toBeLessThanOrEqual(7 * needed.length + 1);
    },
  );
});
