/** Which file imports which. Type imports and `import()` count. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import type * as TypeScript from 'typescript';

// `import` would first scan the whole compiler for its exports, at every start of vitest.
const { preProcessFile } = createRequire(import.meta.url)('typescript') as typeof TypeScript;

const ENDINGS = ['', '.ts', '.tsx', '/index.ts', '/index.tsx'];
const isSource = (path: string): boolean => /\.(tsx?|mts)$/.test(path);

export interface Imports {
  files: string[];
  packages: string[];
}

export function sourceFiles(folder: string): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return names
    .filter(isSource)
    .sort()
    .map((name) => join(folder, name));
}

function sourceFileAt(path: string): string | undefined {
  return ENDINGS.map((ending) => resolve(path + ending)).find((file) => isSource(file) && existsSync(file));
}

export function importsOf(file: string): Imports {
  const imports: Imports = { files: [], packages: [] };
  for (const { fileName } of preProcessFile(readFileSync(file, 'utf8')).importedFiles) {
    if (fileName.startsWith('.')) {
      const imported = sourceFileAt(resolve(dirname(file), fileName));
      if (imported) imports.files.push(imported);
    } else imports.packages.push(fileName);
  }
  return imports;
}

/** Each circle ends with the file that it starts with. Removing the last import of each leaves none. */
export function findCircles(files: string[]): string[][] {
  const circles: string[][] = [];
  const visited = new Set<string>();
  function visit(file: string, trail: string[]): void {
    if (trail.includes(file)) circles.push([...trail.slice(trail.indexOf(file)), file]);
    if (visited.has(file)) return;
    visited.add(file);
    for (const next of new Set(importsOf(file).files)) visit(next, [...trail, file]);
  }
  for (const file of files) visit(file, []);
  return circles;
}
