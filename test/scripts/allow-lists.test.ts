import { listFiles, PackageManager } from '@vscode/vsce';
import { execSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import manifest from '../../package.json';
import { ROOT } from '../../scripts/paths';
import { OVERVIEW } from '../../scripts/vsix';
import { scratchDir } from '../support/files';
import { put } from './stand-in';

const SHIPPED = [
  'CHANGELOG.md',
  'CREDITS.md',
  'LICENSE',
  'dist/THIRD-PARTY-NOTICES.txt',
  'dist/cli.js',
  'dist/extension.js',
  'dist/index.js',
  'dist/webview.css',
  'dist/webview.js',
  'dist/worker.js',
  'docs/agents.md',
  'media/demo/dot-prefix.tokens.jsonl',
  'media/icon.png',
  'media/icon.svg',
  'media/walkthrough/demo.svg',
  'package.json',
];
const ONLY_IN_NPM = ['dist/index.d.ts', 'media/screenshots/a.png', 'README.md'];
const LEFT_OUT = ['.env', 'dist/cli.js.map', 'media/screenshot.png', 'src/a.ts', 'out/a.vsix'];

describe('the allow-lists', () => {
  let cwd;
  beforeAll(() => {
    cwd = scratchDir();
    for (const name of [...SHIPPED, ...ONLY_IN_NPM, ...LEFT_OUT, OVERVIEW]) put(join(cwd, name));
    for (const name of ['.vscodeignore', '.npmignore', '.gitignore']) {
      copyFileSync(join(ROOT, name), join(cwd, name));
    }
    // npm 10 runs `prepare` even when told to ignore scripts.
    put(join(cwd, 'package.json'), { ...manifest, scripts: {} });
  });

  it('put only the product in the .vsix', async () => {
    const files = await listFiles({ cwd, packageManager: PackageManager.None, readmePath: OVERVIEW });
    expect(files.sort()).toEqual([...SHIPPED, OVERVIEW].sort());
  });

  it('put the same in the npm package', () => {
    const command = 'npm pack --dry-run --json --ignore-scripts --offline --no-update-notifier';
    const [{ files }] = JSON.parse(execSync(command, { cwd, encoding: 'utf8' }));
    expect(files.map((file) => file.path).sort()).toEqual([...SHIPPED, ...ONLY_IN_NPM].sort());
  });
});
