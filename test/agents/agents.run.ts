/** Each real agent, started by `tokenscope run`, on a real llama-server. */
import { strFromU8, unzipSync } from 'fflate';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { type Agent, type AgentId, AGENTS } from '../../src/app/agent-recipes';
import { runCli } from '../support/cli';
import type { LlamaServer } from '../support/llama-server';
import { ANSWER, DOTTED_TOKEN, FAVOURITE, startModel } from './model';
import { OWN_MARK, ownFiles } from './own-files';
import { DOTTED_COMMAND, PROGRAMS, shellValues } from './programs';
import { type Sandbox, sandboxFor } from './sandbox';

const KEY = 'sesame-4711';

/** On the wire, these mark a failed command in no way that Tokenscope reads. */
const UNMARKED_FAILURES: AgentId[] = ['cline', 'kilo', 'openclaw', 'opencode'];

const RUNS = (Object.keys(AGENTS) as AgentId[]).flatMap((id) => {
  const isChat = AGENTS[id].route === '/v1/chat/completions';
  const untouched = { name: id, id, flags: [] as string[], liveTokens: isChat };
  const translated = { name: `${id}-translated`, id, flags: ['--translate'], liveTokens: true };
  return isChat ? [untouched] : [untouched, translated];
});

describe.each(RUNS)('$name', ({ name, id, flags, liveTokens }) => {
  const agent: Agent = AGENTS[id];
  const program = PROGRAMS[id];
  const out = join(ROOT, 'out', 'agents', name);
  let server: LlamaServer;
  const capture = join(out, 'capture');
  let sandbox: Sandbox;
  let run: Awaited<ReturnType<Sandbox['start']>>;

  function readTraces() {
    const names = readdirSync(capture).filter((file) => file.endsWith('.tokens.jsonl'));
    return names.map((file) => readFileSync(join(capture, file), 'utf8'));
  }

  async function askAgain(command: string, ...args: string[]) {
    const result = await runCli([command, capture, '--upstream', server.url, '--api-key', KEY, ...args]);
    expect(result.code, result.stderr).toBe(0);
    return result.stdout;
  }

  /** The turn with the call, and the faults of all turns. */
  async function check() {
    const { code, stdout, stderr } = await runCli(['check', capture, '--json', '--tokens']);
    expect(code, stderr).toBe(1);
    const { turns } = JSON.parse(stdout);
    return {
      turn: turns.find(({ calls }) => calls.length > 0),
      faults: turns.flatMap(({ findings }) => findings).filter(({ severity }) => severity !== 'note'),
    };
  }

  beforeAll(async () => {
    sandbox = sandboxFor(id);
    rmSync(out, { recursive: true, force: true });
    mkdirSync(out, { recursive: true });
    server = await startModel(program, ['--api-key', KEY], { LLAMA_SERVER_SLOTS_DEBUG: '1' });
    for (const [path, text] of ownFiles(id, server.url, KEY)) sandbox.saveInHome(path, text);
    run = await sandbox.start(server.url, capture, ['--api-key', KEY, ...flags]);
    writeFileSync(join(out, 'agent.log'), run.stdout + run.stderr);
    expect(run.code, run.stdout + run.stderr).toBe(0);
    if (program.history) await sandbox.saveHistory(join(out, 'history'));
  });

  afterAll(async () => {
    await server?.stop();
    if (server) writeFileSync(join(out, 'server.log'), server.log());
  });

  it('finishes its task on its own route, with no key in the capture', () => {
    expect(run.stdout).toContain(ANSWER);
    const traces = readTraces();
    expect(traces.length).toBeGreaterThanOrEqual(2);
    for (const trace of traces) {
      expect(trace).toContain(`"${agent.route}`);
      expect(trace).not.toContain(KEY);
    }
  });

  it("keeps the user's own files as they were, and in force", () => {
    for (const [path, text] of ownFiles(id, server.url, KEY))
      expect(readFileSync(join(sandbox.home, path), 'utf8'), path).toBe(text);
    expect(readTraces().some((trace) => trace.includes(OWN_MARK))).toBe(true);
  });

  it('has the stray dot found, and no false alarm', async () => {
    const { turn, faults } = await check();
    expect(turn.calls).toEqual([
      {
        name: program.tool,
        arguments: shellValues(program, DOTTED_COMMAND),
        result: expect.stringMatching(/\.git: (command )?not found/),
        delivered: true,
        failed: UNMARKED_FAILURES.includes(id) ? null : true,
      },
    ]);
    expect(faults).toContainEqual(expect.objectContaining({ rule: 'anomalous-prefix' }));
    const others = faults.filter(({ rule }) => !['anomalous-prefix', 'grammar-override'].includes(rule));
    // Codex offers some tools inside a `namespace` entry, which the server leaves out of the prompt.
    const dropped = id === 'codex' ? ['missing-from-prompt dropped-tools server'] : [];
    expect([...new Set(others.map(({ rule, kind, cause }) => `${rule} ${kind} ${cause}`))]).toEqual(dropped);
  });

  it(`has tokens with probabilities ${liveTokens ? 'as recorded' : 'after recovery'}`, async () => {
    if (!liveTokens) await askAgain('recover');
    const { turn } = await check();
    const dotted = turn.tokens.find(({ text }) => text === DOTTED_TOKEN);
    expect(dotted).toMatchObject({ id: expect.any(Number), p: expect.closeTo(0.03, 2) });
    expect(dotted.candidates[0]).toMatchObject({ text: FAVOURITE, p: expect.closeTo(0.97, 2), masked: true });
  });

  it('has the grammar proven as the cause', async () => {
    const proof = JSON.parse(await askAgain('prove', '--json'));
    expect(proof).toMatchObject({ cause: 'grammar', finding: { cause: 'grammar', proven: true } });
  });

  it('gives a report that shows the same fault', async () => {
    const zip = join(out, 'report.zip');
    const { code, stderr } = await runCli(['report', capture, '--out', zip, '--no-clipboard']);
    expect(code, stderr).toBe(0);
    const text = strFromU8(unzipSync(readFileSync(zip))['report.md']!);
    expect(text).toContain(DOTTED_COMMAND);
    expect(text).toMatch(/proven/i);
    const [turn] = JSON.parse((await runCli(['check', zip, '--json'])).stdout).turns;
    expect(turn.findings).toContainEqual(
      expect.objectContaining({ rule: 'anomalous-prefix', cause: 'grammar' }),
    );
  });
});
