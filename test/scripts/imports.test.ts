import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { findCircles, sourceFiles } from '../../scripts/imports.mts';
import { unitTestFiles } from '../../scripts/unit-tests.mts';
import { scratchDir } from '../support/files';

function project(files) {
  const root = scratchDir();
  for (const [name, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return root;
}

const circlesIn = (files) =>
  findCircles(sourceFiles(project(files))).map((circle) => circle.map((file) => basename(file)).join(' '));

test.each([
  "import { a } from '../a';",
  "import type { A } from '../a';",
  "export * from '../a';",
  "type A = import('../a').A;",
  "await import('../a');",
])('a circle is closed by %s', (code) => {
  const files = { 'a.ts': "import './b';", 'b.tsx': "import './deep/c';", 'deep/c.ts': code };
  expect(circlesIn(files)).toEqual(['a.ts b.tsx c.ts a.ts']);
});

test('two ways to one file are no circle, and nor is a comment', () => {
  const files = {
    'a.ts': "import './b'; import './c';",
    'b.ts': "import './c';",
    'c.ts': "// import './a';",
  };
  expect(circlesIn(files)).toEqual([]);
});

test('a test is a unit test unless it or a helper imports a way to start a process', () => {
  const root = project({
    'src/copy.ts': "import 'node:child_process';",
    'scripts/bundle.ts': "import 'esbuild';",
    'test/helper.ts': "import '../scripts/bundle';",
    'test/direct.test.ts': "import { spawn } from 'node:child_process';",
    'test/deep/helped.test.ts': "import '../helper';",
    'test/deep/plain.test.ts': "import 'node:fs'; import '../../src/copy';",
  });
  expect(unitTestFiles(root)).toEqual(['test/deep/plain.test.ts']);
});
