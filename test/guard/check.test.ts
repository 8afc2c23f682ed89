/** What `check` says of a run that the guard watched. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { check } from '../../src/app/index';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { ask, TOOL } from './clients';
import { guardedProxy } from './harness';

const RIGHT = { name: TOOL.name, arguments: { command: 'git checkout -f' } };

describeWith(['llama-7423'], 'a run with a mend', () => {
  let url;
  beforeAll(async () => void ({ url } = await startLlamaServer({ build: 7423, script: 'prefers-compact' })));

  async function twoTurns() {
    const proxy = await guardedProxy(url);
    const { calls, reasoning } = await ask(proxy.url, ['chat', true]);
    const [{ id, name, arguments: values }] = calls;
    const call = { id, type: 'function', function: { name, arguments: JSON.stringify(values) } };
    const messages = [
      ...scriptedRequest().messages,
      { role: 'assistant', content: '', reasoning_content: reasoning, tool_calls: [call] },
      { role: 'tool', tool_call_id: id, content: 'Your branch is up to date' },
    ];
    await ask(proxy.url, ['chat', true], { messages });
    return { out: proxy.out, records: await proxy.turns(2) };
  }

  it('links by what was delivered, keeps the finding, and exits 0', async () => {
    const { out } = await twoTurns();
    const [first, second] = (await check(out)).turns;
    expect(first.calls).toEqual([
      { name: TOOL.name, arguments: { command: '.git checkout -f' }, failed: null, delivered: false },
    ]);
    expect(first.guard).toEqual({
      ...{ outcome: 'mended', how: 'go-on', requests: 1 },
      delivered: [{ ...RIGHT, result: 'Your branch is up to date', failed: null }],
    });
    expect(first.findings[0]).toMatchObject({ rule: 'anomalous-prefix', mended: true });
    expect(second.parent).toBe(first.id);
    expect(second.findings.map(({ rule }) => rule)).not.toContain('changed-history');

    const { code, stdout } = await runCli(['check', out]);
    expect(stdout).toContain('Mended: wrote `.git checkout -f`; the agent got `git checkout -f`.');
    expect(stdout).toContain('Stray `.`: 2 of 2 turns, mended');
    expect(code).toBe(0);
  });

  it('counts a fault that was held when the proxy died as not mended', async () => {
    const [records] = (await twoTurns()).records;
    const held = records.slice(0, records.findIndex(({ type }) => type === 'held') + 1);
    const file = join(scratchDir(), 'cut.tokens.jsonl');
    const lines = [...held, { type: 'end', reason: 'stopped' }].map((record) => JSON.stringify(record));
    writeFileSync(file, `${lines.join('\n')}\n`);
    const [turn] = (await check(file)).turns;
    expect(turn.guard).toMatchObject({ outcome: 'unmended', delivered: [] });
    expect(turn.calls[0].delivered).toBe(false);
    expect((await runCli(['check', file])).code).toBe(1);
  });

  it('says that a turn with no guard has none, and that its call was delivered', async () => {
    const proxy = await guardedProxy(url, { guard: { mode: 'off' } });
    await ask(proxy.url, ['chat', true]);
    await proxy.turns(1);
    expect((await check(proxy.out)).turns).toMatchObject([{ guard: null, calls: [{ delivered: true }] }]);
  });
});
