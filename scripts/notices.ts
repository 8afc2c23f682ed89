import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DIST, ROOT } from './paths';
import { replaceFile } from './replace-file';

function notice(folder: string): string {
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Record<string, string>;
  const texts = readdirSync(folder)
    .filter((name) => /^(licen[cs]e|notice)/i.test(name))
    .map((name) => readFileSync(join(folder, name), 'utf8').trim());
  const title = [manifest.name, manifest.version, manifest.license].filter(Boolean).join(' ');
  return [title, ...texts].join('\n\n');
}

/** The bundles hold copies of other packages, whose licences ask that their text goes with them. */
export function writeNotices(bundledFiles: string[]): void {
  const packages = bundledFiles.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const notices = [...new Set(packages)].sort().map((folder) => notice(resolve(ROOT, folder)));
  const sections = ['Tokenscope includes these packages.', ...notices];
  replaceFile(join(DIST, 'THIRD-PARTY-NOTICES.txt'), `${sections.join(`\n\n${'='.repeat(80)}\n`)}\n`);
}
