import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, it } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { installHint, provideProgram } from '../../scripts/programs/install';
import { locateProgram } from '../../scripts/programs/locate';
import { scratchDir } from '../support/files';
import { startProcess } from '../support/processes';
import { put, standIn } from './stand-in';

let dir, env;
beforeEach(() => {
  dir = scratchDir();
  env = { PATH: join(dir, 'path', 'bin'), TOKENSCOPE_CACHE: join(dir, 'cache') };
});

function condaLlama(prefix, build) {
  put(join(dir, prefix, 'conda-meta', `llama.cpp-${build}-cpu_mkl_h0_0.json`));
  return standIn(join(dir, prefix, 'bin', 'llama-server'), 'echo "version: 1 (3c585b3)" >&2');
}

describe('finding a program', () => {
  it('prefers the setting, then PATH, then the cache', () => {
    expect(locateProgram('llama-7423', env)).toBeNull();
    const cached = condaLlama('cache/llama-7423', 7423);
    expect(locateProgram('llama-7423', env)).toBe(cached);
    const onPath = condaLlama('path', 7423);
    expect(locateProgram('llama-7423', env)).toBe(onPath);
    const chosen = standIn(join(dir, 'mine'));
    expect(locateProgram('llama-7423', { ...env, TOKENSCOPE_LLAMA_7423: chosen })).toBe(chosen);
  });

  it('passes over another build on PATH', () => {
    condaLlama('path', 9222);
    expect(locateProgram('llama-7423', env)).toBeNull();
  });

  it('asks a build from outside conda for its version', () => {
    const llama = standIn(join(env.PATH, 'llama-server'), 'echo "version: 9222 (3c585b3)" >&2');
    const editor = standIn(join(env.PATH, 'code-server'), 'echo "4.99.4 47e0 with Code 1.99.3"');
    expect(locateProgram('llama-9222', env)).toBe(llama);
    expect(locateProgram('llama-7423', env)).toBeNull();
    expect(locateProgram('code-server', { ...env, TOKENSCOPE_CODE_SERVER_VERSION: '4.99.4' })).toBe(editor);
    expect(locateProgram('code-server', env)).toBeNull();
  });

  it('names a setting that is wrong', () => {
    expect(() => locateProgram('chromium', { TOKENSCOPE_CHROMIUM: dir })).toThrow('TOKENSCOPE_CHROMIUM is');
    expect(() => locateProgram('code-server', { TOKENSCOPE_CODE_SERVER_VERSION: 'new' })).toThrow(
      'not a version',
    );
  });
});

describe('installing a program', () => {
  it('asks the package manager at hand for the cpu build from conda-forge alone', () => {
    standIn(join(env.PATH, 'conda'), `echo "$@" > '${dir}/args'; exit 1`);
    expect(provideProgram('llama-9222', env)).toBeNull();
    expect(readFileSync(join(dir, 'args'), 'utf8')).toBe(
      `create -y -q -p ${dir}/cache/llama-9222 --override-channels -c conda-forge llama.cpp=9222=cpu*\n`,
    );
  });

  it('gives the command where there is no package manager', () => {
    expect(provideProgram('chromium', env)).toBeNull();
    expect(installHint('chromium', env)).toMatch(/TOKENSCOPE_CHROMIUM.*apt-get install .*chromium$/);
  });
});

describe('a suite whose program is missing', () => {
  async function runSuite(CI) {
    const vitest = join(ROOT, 'node_modules', 'vitest', 'vitest.mjs');
    const run = startProcess(process.execPath, [vitest, 'run', 'test/scripts/scripted-model.test.ts'], {
      cwd: ROOT,
      env: { ...env, CI, NO_COLOR: '1' },
    });
    return { code: await run.closed, output: run.stdout() + run.stderr() };
  }

  it('is skipped, with the command that installs it', async () => {
    const { code, output } = await runSuite('');
    expect(output).toMatch(/Skipped .* micromamba create .*'llama.cpp=7423=cpu\*'/);
    expect(output).toMatch(/\d+ skipped/);
    expect(code).toBe(0);
  });

  it('fails in CI', async () => {
    const { code, output } = await runSuite('true');
    expect(output).toContain('Error: llama-7423 is missing');
    expect(code).toBe(1);
  });
});
