import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { CLI } from '../../scripts/paths';
import { runCli, startCli } from '../support/cli';
import { fixture, freePort, scratchDir } from '../support/files';
import { type LlamaServer, startLlamaServer } from '../support/llama-server';
import { ollamaScript, startOllama } from '../support/ollama';
import { startProcess } from '../support/processes';
import { describeWith } from '../support/programs';
import { scriptedModelFile, scriptedRequest } from '../support/scripted-model';

const node = (source: string) => [process.execPath, '-e', source];
const ASK = [process.execPath, fixture('stand-in-agent.mjs')];
const PRINT_ENV = node('console.log(JSON.stringify(process.env))');
/** It prints all that a recipe gave it. */
const ECHO = `#!${process.execPath}
const args = process.argv.slice(2);
const file = args.includes('--extension') && args[args.indexOf('--extension') + 1];
console.log(JSON.stringify({ args, env: process.env, file, text: file && require('fs').readFileSync(file, 'utf8') }));`;

/** A user with a home folder of their own, and these stand-ins on PATH. */
function user(...programs: string[]) {
  const [home, bin] = [scratchDir(), scratchDir()];
  for (const name of programs) writeFileSync(join(bin, name), ECHO, { mode: 0o755 });
  writeFileSync(join(bin, 'tokenscope'), `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"`, {
    mode: 0o755,
  });
  const env = { HOME: home, XDG_DATA_HOME: join(home, 'data'), PATH: bin + delimiter + process.env.PATH };
  const options = (more = {}) => ({
    cwd: home,
    stdin: JSON.stringify(scriptedRequest()),
    env: { ...env, ...more },
  });
  return {
    home,
    env,
    kept: (name: string) => readdirSync(join(home, 'data', 'tokenscope', name)),
    run: (upstream: string, args: string[], more = {}) =>
      runCli(['run', '--upstream', upstream, ...args], options(more)),
    start: (upstream: string, args: string[]) =>
      startCli(['run', '--upstream', upstream, ...args], options()),
  };
}

describeWith(['llama-7423'], 'tokenscope run', () => {
  let server: LlamaServer;

  beforeAll(async () => {
    server = await startLlamaServer({
      build: 7423,
      script: 'prefers-compact',
      args: ['-v', '-c', '8192', '-np', '2'],
    });
  });

  test('ends with the fault and a step that, pasted, proves it and saves a fix that works', async () => {
    const { run, home, env, kept } = user();
    const { code, stdout, stderr } = await run(server.url, ['--', ...ASK]);
    expect([code, JSON.parse(stdout)]).toEqual([0, { command: '.git checkout -f' }]);
    expect(stderr).toContain('Tokenscope: 1 turn, 1 call, 1 fault\n  Stray `.`: 1 of 1 call');
    expect(stderr).toContain('or with --guard');
    expect(kept('captures')).toHaveLength(1);

    const step = startProcess('sh', ['-c', /^ +(tokenscope prove .*)$/m.exec(stderr)![1]!], {
      cwd: home,
      env,
    });
    expect(await step.closed, step.stderr()).toBe(0);
    const fixed = await run(server.url, ['--fix', 'fix.json', '--', ...ASK]);
    expect(JSON.parse(fixed.stdout)).toEqual({ command: 'git checkout -f' });
  }, 180_000);

  test("counts mends, and only this run's turns in a folder that has others", async () => {
    const { run } = user();
    await run(server.url, ['--out', "my run's", '--', ...ASK]);
    const { stdout, stderr } = await run(server.url, ['--out', "my run's", '--guard', '--', ...ASK]);
    expect(JSON.parse(stdout)).toEqual({ command: 'git checkout -f' });
    expect(stderr).toContain('Tokenscope: 1 turn, 1 call, 1 fault, 1 mended');
    expect(stderr).toMatch(/Time lost: .*s in the guard's attempts/);
    expect(stderr).toContain(`tokenscope prove 'my run'\\''s' --turn 2 `);
  });

  test('says how long the server read again what it had read', async () => {
    const { run, home } = user();
    const start = [{ role: 'user', content: 'word '.repeat(300) }];
    const next = [...start, { role: 'assistant', content: 'Done.' }, { role: 'user', content: 'Again.' }];
    for (const [name, messages] of Object.entries({ start, next }))
      writeFileSync(join(home, name), JSON.stringify(scriptedRequest({ messages, cache_prompt: false })));
    const { stderr } = await run(server.url, ['--', 'sh', '-c', '"$@" <start; "$@" <next', 'sh', ...ASK]);
    expect(stderr).toMatch(/2 turns.*Time lost: .*s rereading prompts/s);
  });

  test('sums up a turn that was compressed meanwhile, as in a long run', async () => {
    const compress = `until grep -qs '"type":"end"' out/*.jsonl; do sleep 0.1; done; gzip out/*.jsonl`;
    const command = ['sh', '-c', `"$@"; ${compress}`, 'sh', ...ASK];
    const { stderr } = await user().run(server.url, ['--out', 'out', '--', ...command]);
    expect(stderr).toMatch(/1 turn, 1 call, 1 fault.*prove out --turn 1 /s);
  });

  test('gives any other command the usual variables, and says that it saw no request', async () => {
    const { run, kept } = user();
    const own = {
      OPENAI_API_KEY: 'hosted-key',
      HTTPS_PROXY: 'http://127.0.0.1:1',
      no_proxy: 'inside',
      ELECTRON_RUN_AS_NODE: '1',
    };
    const { stdout, stderr } = await run(server.url, ['--', ...PRINT_ENV], own);
    const env = JSON.parse(stdout);
    expect(env.OLLAMA_HOST).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    expect(env).toMatchObject({
      OPENAI_BASE_URL: `${env.OLLAMA_HOST}/v1`,
      ANTHROPIC_BASE_URL: env.OLLAMA_HOST,
      OPENAI_API_KEY: 'none',
      OPENAI_MODEL: 'scripted.gguf',
      NO_PROXY: 'inside,127.0.0.1',
      TOKENSCOPE_CAPTURE: expect.stringContaining(join('tokenscope', 'captures')),
    });
    expect(env.ELECTRON_RUN_AS_NODE).toBeUndefined();
    expect(stderr).toMatch(/saw no request\n.*may have used another provider/);
    expect([kept('captures'), kept('running')]).toEqual([[], []]);
  });

  test("tells pi one slot's context in a file that goes with the run, and holds no key", async () => {
    const { run, home } = user('pi');
    const { stdout } = await run(server.url, ['--api-key', 'sesame', '--', 'pi', '-p', 'a b']);
    const { args, env, file, text } = JSON.parse(stdout);
    expect(args).toEqual([
      '--extension',
      file,
      '--provider',
      'tokenscope',
      '--model',
      'scripted.gguf',
      '-p',
      'a b',
    ]);
    expect(text).toContain('"contextWindow":4096');
    expect(text).not.toContain('sesame');
    expect(env).toMatchObject({ LOCAL_API_KEY: 'sesame', HOME: home });
    expect([existsSync(file), readdirSync(home)]).toEqual([false, ['data']]);
  });

  test("takes the model from the agent's own flag, and keeps the user's settings in a variable", async () => {
    const own = { OPENCODE_CONFIG_CONTENT: '{"theme":"dark"}' };
    const { stdout } = await user('opencode').run(
      server.url,
      ['--', 'opencode', 'run', '-m', 'tokenscope/big', 'Hi'],
      own,
    );
    const { args, env } = JSON.parse(stdout);
    expect(args).toEqual(['--model', 'tokenscope/big', 'run', 'Hi']);
    expect(JSON.parse(env.OPENCODE_CONFIG_CONTENT)).toMatchObject({
      theme: 'dark',
      provider: { tokenscope: { models: { big: { limit: { context: 4096 } } } } },
    });
  });

  test.each([
    [node('process.exit(7)'), 7],
    [node('process.kill(process.pid, "SIGKILL")'), 137],
    [['no-such-agent'], 127],
    [[fixture('stand-in-agent.mjs')], 126],
  ])('exits as a shell would for %j', async (command, code) => {
    expect((await user().run(server.url, ['--', ...command])).code).toBe(code);
  });

  const WAIT = `let count = 0;
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'])
      process.on(name, () => count++ || setTimeout(() => { console.log(name, count); process.exit(3); }, 500));
    console.log('ready', process.stdin.isTTY, process.stdout.isTTY);
    setInterval(() => {}, 1000);`;

  test.each(['SIGINT', 'SIGTERM', 'SIGHUP'] as const)('passes %s on, and waits', async (signal) => {
    const cli = await user().start(server.url, ['--', ...node(WAIT)]);
    await cli.waitFor('the command started', () => cli.stdout().includes('ready'));
    cli.child.kill(signal);
    expect(await cli.closed).toBe(3);
    expect(cli.stdout()).toContain(`${signal} 1`);
  });

  test.runIf(process.platform === 'linux')(
    'leaves the terminal to the command, which gets Ctrl+C once',
    async () => {
      const { env, home } = user();
      writeFileSync(join(home, 'wait.js'), WAIT);
      const line = `exec tokenscope run --upstream ${server.url} -- '${process.execPath}' wait.js`;
      const terminal = startProcess('script', ['-qec', line, '/dev/null'], { cwd: home, env });
      await terminal.waitFor('the command started', () => terminal.stdout().includes('ready true true'));
      terminal.child.stdin.write('\x03');
      expect(await terminal.closed).toBe(3);
      expect(terminal.stdout()).toMatch(/SIGINT \S*1\b.*saw no request/s);
    },
  );
});

describeWith(['llama-9222'], 'tokenscope run on a router', () => {
  test('asks which model, and loads that one to learn its context', async () => {
    const models = join(scratchDir(), 'models');
    mkdirSync(models);
    for (const name of ['one', 'two'])
      writeFileSync(join(models, `${name}.gguf`), readFileSync(scriptedModelFile('prefers-space')));
    const router = await startLlamaServer({ build: 9222, args: ['--models-dir', models, '-c', '2048'] });
    const { run } = user('claude');
    expect(await run(router.url, ['--', 'claude'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Name the model with --model. The server has `one`, `two`.'),
    });
    const { stdout, stderr } = await run(router.url, ['--model', 'two', '--', 'claude']);
    expect(stderr).toContain('Claude Code will summarise every few turns');
    expect(JSON.parse(stdout).env.CLAUDE_CODE_MAX_CONTEXT_TOKENS).toBe('2048');
  });
});

describeWith(['ollama'], 'tokenscope run on Ollama', () => {
  test('tells the context with which the model is loaded', async () => {
    const { url } = await startOllama({ scripted: ollamaScript() });
    const { stdout } = await user('codex').run(url, ['--', 'codex']);
    const { models } = await (await fetch(`${url}/api/ps`)).json();
    expect(JSON.parse(stdout).args).toEqual(
      expect.arrayContaining(['scripted:latest', `model_context_window=${models[0].context_length}`]),
    );
  });
});

describe('tokenscope run with no server', () => {
  test('starts no agent that it cannot set up, but does start another command', async () => {
    const { run } = user('claude');
    const nowhere = `http://127.0.0.1:${await freePort()}`;
    expect(await run(nowhere, ['--', 'claude'])).toMatchObject({ code: 2, stdout: '' });
    const other = await run(nowhere, ['--', ...node('process.exit(5)')]);
    expect(other).toMatchObject({ code: 5, stderr: expect.stringContaining(nowhere) });
  });
});
