import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CLI, DEMO_RUN, OUT, ROOT } from './paths';
import { findOnPath } from './programs/locate';
import { run, runNode } from './run';

const EXIT_FINDINGS = 1;
const demo = relative(ROOT, DEMO_RUN);

/** False where there is no editor, or it will not start, as on a machine with no display. */
function openInEditor(): boolean {
  const [editor] = findOnPath(['code', 'code-insiders', 'codium']);
  if (!editor) {
    console.log('\nVS Code is not on PATH, so the demo is written as a page.');
    return false;
  }
  console.log('\nOpening the demo in VS Code.');
  if (run(editor, ['--new-window', `--extensionDevelopmentPath=${ROOT}`, DEMO_RUN]) === 0) return true;
  console.log('VS Code did not start, so the demo is written as a page.');
  return false;
}

function writePage(): void {
  const page = join(OUT, 'demo.html');
  mkdirSync(OUT, { recursive: true });
  if (runNode([CLI, 'view', demo, '--out', page]) !== 0) throw new Error('Could not write the demo page.');
  console.log(`Open it in a browser: ${pathToFileURL(page).href}`);
}

/** Prints the demo's finding, then shows its timeline. */
export function showDemo(): void {
  console.log();
  if (runNode([CLI, 'check', demo]) !== EXIT_FINDINGS) throw new Error(`Checking ${demo} gave no finding.`);
  if (!openInEditor()) writePage();
}
