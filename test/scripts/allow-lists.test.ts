import { listFiles, PackageManager } from '@vscode/vsce';
import { execSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { scratchDir } from '../support/files';
import { put } from './stand-in';

const SHIPPED = [
  'LICENSE',
  'README.md',
  'dist/THIRD-PARTY-NOTICES.txt',
  'dist/cli.js',
  'dist/extension.js',
  'dist/webview.css',
  'dist/webview.js',
  'dist/worker.js',
  'media/demo/dot-prefix.tokens.jsonl',
  'media/icon.png',
  'media/icon.svg',
  'package.json',
];
const LEFT_OUT = [
  '.env',
  'dist/cli.js.map',
  'media/screenshot.png',
  'media/screenshots/a.png',
  'src/a.ts',
  'out/a.vsix',
];

describe('the allow-lists', () => {
  let cwd;
  beforeAll(() => {
    cwd = scratchDir();
    for (const name of [...SHIPPED, ...LEFT_OUT]) put(join(cwd, name));
    for (const name of ['package.json', '.vscodeignore', '.npmignore', '.gitignore']) {
      copyFileSync(join(ROOT, name), join(cwd, name));
    }
  });

  it('put only the product in the .vsix', async () => {
    expect((await listFiles({ cwd, packageManager: PackageManager.None })).sort()).toEqual(SHIPPED);
  });

  it('put the same in the npm package', () => {
    const command = 'npm pack --dry-run --json --ignore-scripts --offline --no-update-notifier';
    const [{ files }] = JSON.parse(execSync(command, { cwd, encoding: 'utf8' }));
    expect(files.map((file) => file.path).sort()).toEqual(SHIPPED);
  });
});
