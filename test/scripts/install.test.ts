import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, it } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { scratchDir } from '../support/files';
import { put } from './stand-in';

const installed = {
  'node_modules/a': { version: '1.0.0' },
  'node_modules/failed-to-compile': { version: '1.0.0', optional: true },
};
const locked = { '': {}, ...installed, 'node_modules/other-platform': { version: '1.0.0', optional: true } };

let dir;
const lock = (packages) => put(join(dir, 'package-lock.json'), { packages });
const remove = (path) => rmSync(join(dir, path), { recursive: true });

function install(npmExitCode = 0, args = [], settings = {}) {
  const npm = put(
    join(dir, 'npm-cli.js'),
    `console.log('ran', process.argv[2]); process.exit(${npmExitCode})`,
  );
  const env = { npm_execpath: npm, ...settings };
  return spawnSync(process.execPath, [join(dir, 'scripts', 'install.mjs'), ...args], {
    env,
    encoding: 'utf8',
  });
}

beforeEach(() => {
  dir = join(scratchDir(), 'a clone');
  put(join(dir, 'scripts', 'install.mjs'), readFileSync(join(ROOT, 'scripts', 'install.mjs'), 'utf8'));
  put(join(dir, 'node_modules', '.package-lock.json'), { packages: installed });
  put(join(dir, 'node_modules', 'a', 'package.json'), {});
  lock(locked);
});

describe('install.mjs', () => {
  it('does nothing when node_modules matches the lockfile', () => {
    expect(install()).toMatchObject({ status: 0, stdout: '' });
  });

  it.each([
    ['there is no node_modules', () => remove('node_modules')],
    ['an install was interrupted', () => remove('node_modules/.package-lock.json')],
    ['a package was deleted', () => remove('node_modules/a')],
    ['a version changed', () => lock({ ...locked, 'node_modules/a': { version: '2.0.0' } })],
    ['a package was added', () => lock({ ...locked, 'node_modules/b': { version: '1.0.0' } })],
    ['a package was dropped', () => lock({ '': {} })],
  ])('runs npm ci when %s', (_, change) => {
    change();
    expect(install().stdout).toContain('ran ci');
  });

  it('installs for a build only where the tools are missing, and never into a clone that npm will delete', () => {
    const build = (settings) => install(0, ['--for-build'], settings);
    expect(build({ npm_config_global: 'true' })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('--install-links'),
    });
    expect(build({ npm_config_global: 'true', npm_config_install_links: 'true' }).stdout).toContain('ran ci');
    put(join(dir, 'node_modules', 'tsx', 'package.json'), {});
    lock({ '': {} });
    expect(build({ npm_config_global: 'true' })).toMatchObject({ status: 0, stdout: '' });
  });

  it('fails when npm does', () => {
    remove('node_modules');
    expect(install(7).status).toBe(7);
  });
});
