/** The doctor's fix, its shared causes and its saved result. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { check, doctor } from '../../src/app/index';
import { readFix } from '../../src/hooks/fix-file';
import { call, proxyTo } from '../proxy/harness';
import { unzipFile } from '../report/harness';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { startOllama } from '../support/ollama';
import { describeWith } from '../support/programs';
import { loadScript, scriptedRequest } from '../support/scripted-model';
import { toolOf } from '../support/turns';
import { recordFault } from './planted';
import { caller, RESULTS, TOOLS, worker } from './templates';

const env = { LLAMA_SERVER_SLOTS_DEBUG: '1' };
const byId = ({ checks }, field) =>
  Object.fromEntries(checks.filter((row) => row[field]).map((row) => [row.id, row[field]]));
const faulty = ({ checks }) => checks.filter(({ status }) => status === 'fault');

async function throughFix({ url }, fix, request) {
  const proxy = await proxyTo(url, { fixes: [fix] });
  await call(proxy.url, request);
  await proxy.turns(1);
  return (await check(proxy.out)).turns[0];
}

async function reportOn(server, request) {
  const out = join(scratchDir(), 'report.zip');
  const { code, stderr } = await runCli(['report', await recordFault(server, request), '--out', out]);
  expect(code, stderr).toBe(0);
  return unzipFile(out)['report.md'];
}

describeWith(['llama-7423'], 'the doctor on the stray dot', () => {
  let server;
  beforeAll(
    async () => void (server = await startLlamaServer({ build: 7423, script: 'prefers-compact', env })),
  );

  test('names one cause, and saves a fix that holds in a proxy', async () => {
    const file = join(scratchDir(), 'fix.json');
    const { code, stdout, stderr } = await runCli(['doctor', '--upstream', server.url, '--save-fix', file]);
    expect(code).toBe(1);
    expect(stdout).toContain('3 checks found a fault, from one cause');
    expect(stdout).toMatch(/Awkward values arrive .* Same cause as “A call arrives”/);
    expect(stdout).toContain('**The fix:** The guard, for this fault. The failed checks were run again');
    expect(stderr).toContain(`--fix ${file}`);
    const { guard } = await throughFix(server, readFix(file), scriptedRequest());
    expect(guard.delivered).toMatchObject([{ arguments: { command: 'git checkout -f' } }]);
  });

  test('goes into a report on that set-up, where an edited file leaks nothing', async () => {
    const { saved } = await doctor({ upstream: server.url });
    const text = await reportOn(server, scriptedRequest());
    expect(text).toMatch(
      /### Set-up check[^]*\| A call arrives \| \*\*fault\*\* \| passed \|[^]*its fix: `guard`/,
    );
    expect(text.slice(text.indexOf('### Set-up check'), text.indexOf('its fix'))).not.toMatch(/left out|…/);

    const edited = JSON.parse(readFileSync(saved, 'utf8'));
    for (const row of edited.checks)
      Object.assign(row, { title: 'Zanzibar', detail: 'See `/home/ada/zanzibar`.' });
    edited.fix.hooks.push({ hook: 'drop-tools', tools: ['zanzibar'] });
    writeFileSync(saved, JSON.stringify(edited));
    expect(await reportOn(server, scriptedRequest())).not.toMatch(/zanzibar/i);

    const other = await startLlamaServer({ build: 7423, script: 'prefers-compact', args: ['--top-k', '7'] });
    expect(await reportOn(other, scriptedRequest())).not.toContain('Set-up check');
  });

  test('offers no fix that was not seen to work', async () => {
    // The guard does not overrule a dot that the model itself prefers.
    const script = loadScript('prefers-compact');
    Object.assign(script.next, { '":': { '".': 0.98, ' ".': 0.02 }, '".': { git: 1 } });
    const { url } = await startLlamaServer({ build: 7423, script, env });
    const saveFix = join(scratchDir(), 'fix.json');
    const request = scriptedRequest();
    const result = await doctor({ upstream: url, request, saveFix });
    expect(result).toMatchObject({
      fix: null,
      fixFile: null,
      fixSummary: expect.stringContaining('No change'),
    });
    expect(existsSync(saveFix)).toBe(false);
  });

  test('keeps its checks when the search for a fix is cancelled', async () => {
    const stop = new AbortController();
    const onProgress = (message) => void (/Trying a fix/.test(JSON.stringify(message)) && stop.abort());
    const result = await doctor({ upstream: server.url, signal: stop.signal, onProgress });
    expect(result).toMatchObject({
      cancelled: false,
      fix: null,
      fixSummary: 'The search for a fix was cancelled.',
    });
    expect(byId(result, 'sameCauseAs')).toEqual({ awkward: 'call', nested: 'call' });
  });
});

describeWith(['llama-9222'], "the doctor's fix", () => {
  test.each([
    [['calls'], 'calls'],
    [['calls', 'results'], 'calls'],
    [['tools', 'calls', 'results'], 'tools'],
  ])('writes what a template loses: %j', async (lost, root) => {
    const server = await startLlamaServer({ build: 9222, script: worker(lost), env });
    const messages = [{ role: 'user', content: 'Count the barrels in cellar.txt.' }];
    const saveFix = join(scratchDir(), 'fix.json');
    const result = await doctor({ upstream: server.url, request: { messages, tools: TOOLS }, saveFix });
    expect(faulty(result).map(({ id }) => id)).toEqual(expect.arrayContaining(lost));
    for (const row of faulty(result))
      expect([row.sameCauseAs ?? row.id, row.withFix]).toEqual([root, 'passed']);
    expect(byId(result, 'withFix').call).toBe('passed');
    expect(readFileSync(result.templateFile, 'utf8')).toContain('Added by Tokenscope');

    const read = {
      id: 'a',
      type: 'function',
      function: { name: 'read', arguments: '{"path": "cellar.txt"}' },
    };
    const later = [
      ...messages,
      { role: 'assistant', content: '', tool_calls: [read] },
      { role: 'tool', tool_call_id: 'a', content: RESULTS.read },
    ];
    const turn = await throughFix(server, readFix(saveFix), { messages: later, tools: TOOLS, stream: true });
    expect(turn.guard?.delivered ?? turn.calls).toMatchObject([{ name: 'edit' }]);
  });

  test('switches off each harmful setting, and rewrites a refused schema without naming its tool', async () => {
    const args = ['--dry-multiplier', '0.8', '--repeat-penalty', '1.3'];
    const { url } = await startLlamaServer({ build: 9222, script: 'prefers-space', args });
    const { fix, checks } = await doctor({ upstream: url });
    expect(Object.assign({}, ...fix.hooks.map(({ fields }) => fields))).toEqual({
      dry_multiplier: 0,
      repeat_penalty: 1,
    });
    expect(byId({ checks }, 'withFix').sampler).toBe('passed');

    const tools = [...scriptedRequest().tools, toolOf('payroll', { who: { type: 'string', pattern: 'a' } })];
    const refused = await doctor({
      upstream: url,
      request: scriptedRequest({ tools, dry_multiplier: 0, repeat_penalty: 1 }),
    });
    expect(refused.fix.hooks).toEqual([{ hook: 'drop-keywords', keywords: ['pattern'], tool: 'payroll' }]);
    expect(refused.markdown).not.toContain('payroll');
  });
});

describeWith(['ollama'], 'the doctor on a model for which Ollama has no template', () => {
  test('writes the whole prompt, and saves a Modelfile', async () => {
    const server = await startOllama({});
    await server.create(
      'worker',
      caller(),
      'FROM ./model.gguf\nPARAMETER num_thread 1\nPARAMETER num_ctx 2048',
    );
    const request = { messages: [{ role: 'user', content: 'Count the barrels.' }], tools: TOOLS };
    const result = await doctor({ upstream: server.url, request, saveFix: join(scratchDir(), 'fix.json') });
    expect(byId(result, 'withFix'), result.markdown).toMatchObject({
      tools: 'passed',
      results: 'passed',
      call: 'passed',
    });
    expect(result.templateFile).toMatch(/Modelfile$/);
    expect(result.markdown).not.toContain('requests was reached');
    const { guard } = await throughFix(server, result.fix, { ...request, model: 'worker' });
    expect(guard.delivered).toMatchObject([{ name: 'read' }]);
  });
});
