import { build, type BuildOptions } from 'esbuild';
import { CLI, DIST, ROOT } from './paths';
import { replaceFile } from './replace-file';

const NODE: BuildOptions = {
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  // The CommonJS build of jsonc-parser loads its parts in a way that cannot be bundled.
  mainFields: ['module', 'main'],
};

const BUNDLES = {
  cli: {
    ...NODE,
    entryPoints: { cli: 'src/cli/main.ts', 'recovery-worker': 'src/capture/recovery-worker.ts' },
  },
  extension: { ...NODE, entryPoints: { extension: 'src/extension/main.ts' }, external: ['vscode'] },
  worker: {
    ...NODE,
    entryPoints: {
      worker: 'src/extension/worker/main.ts',
      'compare-worker': 'src/extension/compare/worker.ts',
      'report-worker': 'src/extension/report/worker.ts',
    },
  },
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

export type BundleName = keyof typeof BUNDLES;
export const BUNDLE_NAMES = Object.keys(BUNDLES) as BundleName[];

/** Writes one bundle to dist/ and returns the source files that went into it. */
export async function buildBundle(name: BundleName): Promise<string[]> {
  const options: BuildOptions = BUNDLES[name];
  const { outputFiles, metafile } = await build({
    ...options,
    absWorkingDir: ROOT,
    outdir: DIST,
    bundle: true,
    sourcemap: name !== 'webview',
    logLevel: 'warning',
    metafile: true,
    write: false,
  });
  for (const { path, contents, text } of outputFiles) {
    if (path === CLI) replaceFile(path, text.startsWith('#!') ? text : `#!/usr/bin/env node\n${text}`, 0o755);
    else replaceFile(path, contents);
  }
  return Object.keys(metafile.inputs);
}
