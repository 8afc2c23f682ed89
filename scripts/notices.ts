import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DIST, ROOT } from './paths';
import { replaceFile } from './replace-file';

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
}

/** For a package that names its licence but leaves the text out. */
function standardText({ name, license, author }: Manifest): string {
  const holder = typeof author === 'string' ? author : author?.name;
  if (license !== 'MIT' || !holder) throw new Error(`${name} is bundled, but has no licence text.`);
  return readFileSync(join(ROOT, 'LICENSE'), 'utf8')
    .replace(/^Copyright .*/m, `Copyright (c) ${holder}`)
    .trim();
}

function notice(folder: string): string {
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Manifest;
  const texts = readdirSync(folder)
    .filter((name) => /^(licen[cs]e|notice)/i.test(name))
    .map((name) => readFileSync(join(folder, name), 'utf8').trim());
  const title = [manifest.name, manifest.version, manifest.license].filter(Boolean).join(' ');
  return [title, ...(texts.length > 0 ? texts : [standardText(manifest)])].join('\n\n');
}

/** A package that is built into another must be installed too, as ajv-formats and content-type are, for its licence to be read. */
function packageFolder(file: string): string[] {
  return /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file.replace(/.*\/\.pnpm\/[^/]+\//, '')) ?? [];
}

/** The bundles hold copies of other packages, whose licences ask that their text goes with them. */
export function writeNotices(bundledFiles: string[]): void {
  const folders = new Set(bundledFiles.flatMap(packageFolder).map((folder) => resolve(ROOT, folder)));
  const notices = new Set([...folders].map(notice).sort());
  const sections = ['Tokenscope includes these packages. CREDITS.md has the other credits.', ...notices];
  replaceFile(join(DIST, 'THIRD-PARTY-NOTICES.txt'), `${sections.join(`\n\n${'='.repeat(80)}\n`)}\n`);
}
