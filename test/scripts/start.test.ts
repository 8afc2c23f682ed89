import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { findOnPath } from '../../scripts/programs/locate';
import { scratchDir } from '../support/files';
import { startProcess } from '../support/processes';
import { standIn } from './stand-in';

/** `npm start` in an unbuilt copy of the project, with a PATH that has no VS Code but the stand-in. */
async function npmStart(editorScript?: string) {
  const clone = join(scratchDir(), 'a clone');
  for (const name of ['src', 'webview', 'media', 'scripts', 'package.json', 'tsconfig.json', 'LICENSE']) {
    cpSync(join(ROOT, name), join(clone, name), { recursive: true });
  }
  symlinkSync(join(ROOT, 'node_modules'), join(clone, 'node_modules'));
  // The real one would be free to reinstall the node_modules that the other tests are using.
  standIn(join(clone, 'scripts', 'install.mjs'));

  const bin = scratchDir();
  symlinkSync(process.execPath, join(bin, 'node'));
  symlinkSync(findOnPath(['sh'])[0], join(bin, 'sh'));
  if (editorScript) standIn(join(bin, 'code'), editorScript);
  const env = { PATH: bin, HOME: dirname(clone), npm_config_update_notifier: 'false' };
  const run = startProcess(findOnPath(['npm'])[0], ['start'], { cwd: clone, env });
  expect(await run.closed, run.stdout() + run.stderr()).toBe(0);
  return { clone, stdout: run.stdout(), page: join(clone, 'out', 'demo.html') };
}

describe('npm start', () => {
  it('prints the finding and, with no VS Code, writes the page', async () => {
    const { stdout, page } = await npmStart();
    expect(stdout).toContain('anomalous-prefix');
    expect(stdout).toContain('out/demo.html');
    expect(readFileSync(page, 'utf8')).toContain('execute_command');
  });

  it('opens the demo in VS Code with the extension', async () => {
    const { clone, stdout, page } = await npmStart('printf "[%s]" "$@"');
    expect(stdout).toContain(`[--extensionDevelopmentPath=${clone}][${clone}/media/demo/run.tokens.jsonl]`);
    expect(existsSync(page)).toBe(false);
  });

  it('writes the page when VS Code will not start', async () => {
    const { stdout, page } = await npmStart('exit 1');
    expect(stdout).toContain('VS Code did not start');
    expect(existsSync(page)).toBe(true);
  });
});
