import { build, type Plugin } from 'esbuild';
import { basename } from 'node:path';
import { ROOT } from './paths';

/** Modules with heavy libraries. Each is one file in dist/, which all bundles share and load at its first use. */
export const LAZY_PARTS = {
  'lazy-secrets': './src/report/redaction/find-secrets.ts',
  'lazy-patterns': 're2js',
  'lazy-mcp': './src/mcp/mcp-server.ts',
  'lazy-telemetry': './src/telemetry/otlp-export.ts',
};

export async function exportsOf(path: string): Promise<string[]> {
  const { metafile } = await build({ entryPoints: [path], format: 'esm', metafile: true, write: false });
  return Object.values(metafile.outputs).flatMap((output) => output.exports);
}

/** A bundle reads an import from its module at each use, so a getter puts off the loading until then. */
async function standIn(name: string, path: string): Promise<string> {
  const getters = (await exportsOf(path)).map(
    (key) => `get ${key}() { return (part ??= require('./${name}.js')).${key}; }`,
  );
  return `let part; module.exports = { __esModule: true, ${getters.join(', ')} };`;
}

export const lazyParts: Plugin = {
  name: 'lazy-parts',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/lazy-\w+\.js$/ }, ({ path }) => ({ path, external: true }));
    const entries = Object.keys(bundler.initialOptions.entryPoints ?? {});
    for (const [name, source] of Object.entries(LAZY_PARTS)) {
      if (entries.includes(name)) continue;
      const locate = async (path: string, resolveDir: string): Promise<string> =>
        (await bundler.resolve(path, { kind: 'import-statement', resolveDir, pluginData: 'own' })).path;
      bundler.onResolve({ filter: new RegExp(`${basename(source, '.ts')}$`) }, async (asked) => {
        if (asked.pluginData === 'own') return null;
        const path = await locate(source, ROOT);
        const isPart = path !== '' && path === (await locate(asked.path, asked.resolveDir));
        return isPart ? { path: name, namespace: 'lazy', pluginData: path } : null;
      });
    }
    bundler.onLoad({ filter: /./, namespace: 'lazy' }, async ({ path, pluginData }) => ({
      contents: await standIn(path, String(pluginData)),
    }));
  },
};
