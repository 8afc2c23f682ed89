import { build, type BuildOptions } from 'esbuild';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { exportsOf, LAZY_PARTS, lazyParts } from './lazy-parts';
import { CLI, DIST, ROOT } from './paths';
import { replaceFile } from './replace-file';

const NODE: BuildOptions = {
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  // The CommonJS build of jsonc-parser loads its parts in a way that cannot be bundled.
  mainFields: ['module', 'main'],
  plugins: [lazyParts],
  alias: { 'signal-exit': './scripts/no-signal-exit.cjs' },
  // An entry that is loaded through `require` would not get this otherwise.
  banner: { js: '"use strict";' },
  // Names stay, and lines stay short, so that a user's stack trace can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
};

/** Entries that would each carry the whole analysis share one file, and start through a small launcher. */
const PROGRAMS = {
  cli: 'src/cli/main.ts',
  'job-worker': 'src/app/job-worker.ts',
  worker: 'src/extension/worker/main.ts',
  index: 'src/app/index.ts',
};
const SHARED = 'programs.js';

const PLAIN = {
  extension: { ...NODE, entryPoints: { extension: 'src/extension/main.ts' }, external: ['vscode'] },
  webview: {
    entryPoints: { webview: 'webview/main.tsx', 'report-preview': 'webview/report/main.tsx' },
    platform: 'browser',
    format: 'iife',
    target: 'es2022',
    jsx: 'automatic',
    jsxImportSource: 'preact',
    minify: true,
    loader: { '.ttf': 'dataurl', '.woff': 'dataurl', '.woff2': 'dataurl', '.svg': 'dataurl' },
  },
} satisfies Record<string, BuildOptions>;

export const BUNDLE_NAMES = ['cli', 'extension', 'webview'] as const;
export type BundleName = (typeof BUNDLE_NAMES)[number];

async function write(options: BuildOptions): Promise<string[]> {
  const { outputFiles, metafile } = await build({
    ...options,
    ...(options.outfile === undefined && { outdir: DIST }),
    absWorkingDir: ROOT,
    bundle: true,
    sourcemap: options.platform === 'node',
    logLevel: 'warning',
    metafile: true,
    write: false,
  });
  for (const { path, contents } of outputFiles) replaceFile(path, contents);
  // A package can have others built into it, which only its source map names.
  const maps = outputFiles.filter(({ path }) => path.endsWith('.map'));
  const builtIn = maps.flatMap(({ text }) => (JSON.parse(text) as { sources: string[] }).sources);
  return [...Object.keys(metafile.inputs), ...builtIn.filter((source) => source.includes('/.pnpm/'))];
}

/** For `import { check }`, Node must find each name in the file's text. */
async function libraryLauncher(start: string): Promise<string> {
  const names = await exportsOf(join(ROOT, PROGRAMS.index));
  return [`const core = ${start};`, ...names.map((name) => `exports.${name} = core.${name};`), ''].join('\n');
}

async function writePrograms(): Promise<string[]> {
  const entries = Object.entries(PROGRAMS);
  const contents = entries
    .map(([entry, source]) => `exports['${entry}'] = () => require('./${source}');`)
    .join('\n');
  const inputs = await Promise.all([
    write({ ...NODE, stdin: { contents, resolveDir: ROOT }, outfile: join(DIST, SHARED) }),
    ...Object.entries(LAZY_PARTS).map(([part, source]) =>
      write({ ...NODE, entryPoints: { [part]: source } }),
    ),
  ]);
  for (const [entry] of entries) {
    const [path, start] = [join(DIST, `${entry}.js`), `require('./${SHARED}')['${entry}']()`];
    if (path === CLI) replaceFile(path, `#!/usr/bin/env node\n${start};\n`, 0o755);
    else replaceFile(path, entry === 'index' ? await libraryLauncher(start) : `${start};\n`);
  }
  replaceFile(join(DIST, 'index.d.ts'), readFileSync(join(ROOT, 'src/app/api.ts')));
  return inputs.flat();
}

/** Writes one bundle to dist/ (`cli` holds the workers and the library too) and returns the source files that went into it. */
export function buildBundle(name: BundleName): Promise<string[]> {
  return name === 'cli' ? writePrograms() : write(PLAIN[name]);
}
