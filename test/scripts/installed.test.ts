import { cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, it } from 'vitest';
import { version } from '../../package.json';
import { DEMO, ROOT } from '../../scripts/paths';
import { fixture, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { startProcess } from '../support/processes';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { readTurn } from '../support/turns';
import { put } from './stand-in';

const FOLDERS = ['src', 'webview', 'media', 'scripts'];
const FILES = [
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'LICENSE',
  '.npmignore',
  '.gitignore',
  '.npmrc',
];
/** To build a git URL, npm downloads the dependencies, and `npm test` talks to nothing but loopback. */
const FROM_GIT = process.env.TOKENSCOPE_INSTALL_FROM === 'git';
/** An npm that runs the tests names this checkout in its variables. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(cache|registry)$)/.test(name)),
  ),
  [FROM_GIT ? 'npm_config_prefer_offline' : 'npm_config_offline']: 'true',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
};

async function run(program: string, args: string[], cwd: string, code = 0): Promise<string> {
  const started = startProcess(program, args, { cwd, env });
  expect(await started.closed, started.stdout() + started.stderr()).toBe(code);
  return started.stdout();
}

function unbuiltCopy(): string {
  const copy = scratchDir();
  for (const name of [...FOLDERS, ...FILES]) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  return copy;
}

async function packed(): Promise<string> {
  const copy = unbuiltCopy();
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  await run('npm', ['pack'], copy);
  return join(copy, `tokenscope-${version}.tgz`);
}

async function committed(): Promise<string> {
  const copy = unbuiltCopy();
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false'].flatMap(
    (one) => ['-c', one],
  );
  for (const args of [['init'], ['add', '.'], [...settings, 'commit', '-m', 'Copy']])
    await run('git', args, copy);
  return `git+${pathToFileURL(copy).href}`;
}

const [origin, source] = FROM_GIT ? ['a git URL', committed] : ['npm pack', packed];

let spec: string;
beforeAll(async () => void (spec = await source()), 600_000);

describe(`the command line, installed from ${origin}`, () => {
  let bin: string;
  let cwd: string;
  const tokenscope = (args: string[], code = 0) => run(bin, args, cwd, code);

  beforeAll(async () => {
    const prefix = scratchDir();
    await run('npm', ['install', '--prefix', prefix, '--global', '--install-links', spec], prefix);
    [bin, cwd] = [join(prefix, 'bin', 'tokenscope'), scratchDir()];
  }, 600_000);

  it('checks, views, compares and reports', async () => {
    expect(await tokenscope(['--version'])).toBe(`${version}\n`);
    expect(await tokenscope(['check', DEMO], 1)).toContain('anomalous-prefix');
    await tokenscope(['view', DEMO, '--out', 'page.html']);
    expect(readFileSync(join(cwd, 'page.html'), 'utf8')).toContain('--vscode-');
    await tokenscope(['report', DEMO, '--out', 'report.zip', '--no-clipboard']);
    expect(await tokenscope(['check', 'report.zip'], 1)).toContain('anomalous-prefix');
    expect(await tokenscope(['diff', DEMO, 'report.zip'])).toContain('report.zip');
  });

  it('loads a heavy library only for work that needs it', async () => {
    const spy = put(
      join(cwd, 'spy.cjs'),
      "process.on('exit', () => console.log(Object.keys(require.cache)))",
    );
    const loaded = async (args: string[], code = 0) =>
      (await run(process.execPath, ['--require', spy, bin, ...args], cwd, code)).match(/lazy-\w+/g)?.sort() ??
      [];
    expect(await loaded(['--version'])).toEqual([]);
    expect(await loaded(['check', DEMO], 1)).toEqual([]);
    expect(await loaded(['report', DEMO, '--out', 'spied.zip', '--no-clipboard'])).toContain('lazy-secrets');
  });

  describeWith(['llama-7423'], 'with a server', () => {
    it('sends, recovers, proves, and recovers in the thread of a proxy', async () => {
      const upstream = [
        '--upstream',
        (await startLlamaServer({ build: 7423, script: 'prefers-compact' })).url,
      ];
      const body = JSON.stringify(scriptedRequest());
      put(join(cwd, 'request.json'), body);
      await tokenscope(['send', 'request.json', ...upstream, '--out', 'sent.tokens.jsonl']);
      await tokenscope(['recover', 'sent.tokens.jsonl', ...upstream]);
      const proof = await tokenscope(['prove', 'sent.tokens.jsonl', ...upstream, '--json']);
      expect(JSON.parse(proof).cause).toBe('grammar');

      const proxy = startProcess(bin, [
        'proxy',
        ...upstream,
        '--port',
        '0',
        '--out',
        scratchDir(),
        '--complete',
      ]);
      const printed = (pattern: RegExp) =>
        proxy.waitFor(`it printed ${pattern}`, () => pattern.exec(proxy.stdout())?.[0]);
      const url = await printed(/http:\/\/127\.0\.0\.1:\d+/);
      await (await fetch(`${url}/v1/chat/completions`, { method: 'POST', body })).text();
      const trace = await printed(/\/.*\.tokens\.jsonl/);
      await expect.poll(() => readTurn(trace).unknownTokens).toBe(0);
    });
  });
});

describe(`the library, installed from ${origin}`, () => {
  let project: string;
  const node = (args: string[], more = {}) =>
    startProcess(process.execPath, args, { cwd: project, env: { ...env, TMPDIR: scratchDir(), ...more } });

  beforeAll(async () => {
    project = scratchDir();
    put(join(project, 'package.json'), { private: true });
    await run('npm', ['install', '--save-dev', spec], project);
  }, 600_000);

  it.each([
    ['a.mjs', "import { check } from 'tokenscope';"],
    ['a.cjs', "const { check } = require('tokenscope');"],
  ])('loads in %s', async (file, head) => {
    put(
      join(project, file),
      `${head} check(process.argv[2]).then((all) => console.log(JSON.stringify(all)));`,
    );
    const command = join(project, 'node_modules', '.bin', 'tokenscope');
    expect(await run(process.execPath, [file, DEMO], project)).toBe(
      await run(command, ['check', '--json', DEMO], project, 1),
    );
  });

  it.each([
    ['a.mts', '--module nodenext --lib es2022'],
    ['a.cts', '--module nodenext'],
    ['a.ts', '--module preserve'],
  ])('has strict types that need nothing else, in %s with %s', async (file, flags) => {
    expect(readdirSync(join(project, 'node_modules')).filter((name) => name[0] !== '.')).toEqual([
      'tokenscope',
    ]);
    put(join(project, file), readFileSync(fixture('library', 'typed.ts'), 'utf8'));
    const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
    await run(process.execPath, [tsc, '--strict', '--noEmit', ...flags.split(' '), file], project);
  });

  describeWith(['llama-7423', 'llama-9222'], 'with a server', () => {
    let healthy: string;
    let faulty: string;
    beforeAll(async () => {
      healthy = (await startLlamaServer({ build: 9222, script: 'prefers-space' })).url;
      faulty = (await startLlamaServer({ build: 7423, script: 'prefers-compact' })).url;
    });

    it('prints nothing, leaves the process as it was, and lets it end', async () => {
      cpSync(fixture('library', 'quiet.mjs'), join(project, 'quiet.mjs'));
      const program = node(['quiet.mjs', faulty, JSON.stringify(scriptedRequest())]);
      expect([await program.closed, program.stdout(), program.stderr()]).toEqual([0, '', '']);
    });

    it("runs the manual's test, which passes on a sound call and fails on a stray dot", async () => {
      const [, example] = /^```js\n([^]*?)^```/m.exec(readFileSync(join(ROOT, 'docs/library.md'), 'utf8'))!;
      put(join(project, 'agent.test.mjs'), example);
      symlinkSync(join(ROOT, 'node_modules', 'openai'), join(project, 'node_modules', 'openai'));
      const [passing, failing] = [healthy, faulty].map((SERVER_URL) => node(['--test'], { SERVER_URL }));
      expect(await passing.closed, passing.stdout()).toBe(0);
      expect(passing.stdout()).toMatch(/pass 1$/m);
      expect(await failing.closed).toBe(1);
      expect(failing.stdout()).toContain('anomalous-prefix');
    });
  });
});

it('the lockfile names no registry', () => {
  expect(readFileSync(join(ROOT, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});
