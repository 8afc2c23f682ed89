import { isBuiltin } from 'node:module';
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

/** These touch no network and no disk, so that they also run in a page. */
const PURE_LAYERS = [
  ['base'],
  ['trace'],
  ['apis'],
  ['dialects', 'grammar'],
  ['importers', 'turn'],
  ['conversation'],
  ['rules'],
  ['analysis'],
  ['view'],
  ['compare'],
  ['report'],
];

const FRONT_ENDS = ['cli', 'extension', 'mcp'];

/** What a front end may import: the core, and the folders that hold the shapes and words of its results. */
const FOR_FRONT_ENDS = ['app', 'base', 'trace', 'turn', 'conversation', 'view', 'compare'];

/** The folders of src, lowest first. Each imports only from the rows before its own. */
const LAYERS = [
  ...PURE_LAYERS,
  ['backends', 'storage'],
  ['exchange', 'telemetry'],
  ['hooks'],
  ['experiments', 'proxy'],
  ['app'],
  FRONT_ENDS,
];

export const PURE_FOLDERS = PURE_LAYERS.flat().map((name) => `src/${name}`);

const root = resolve(dirname(fileURLToPath(import.meta.url)), '..');
const fromRoot = (path) => relative(root, path).replaceAll(sep, '/');
const within = (path, ...folders) => folders.some((folder) => `${path}/`.startsWith(`${folder}/`));

const folderOf = (path) => /^src\/([^/]+)/.exec(path)?.[1];
const layerOf = (folder) => LAYERS.findIndex((layer) => layer.includes(folder));

function layerObjection(file, target) {
  if (target === 'package.json') return null;
  const [from, to] = [folderOf(file), folderOf(target)];
  if (to === undefined) return 'src imports nothing from the rest of the project.';
  // The command line starts the MCP server.
  if (from === to || (from === 'cli' && to === 'mcp')) return null;
  const unplaced = [from, to].find((folder) => layerOf(folder) < 0);
  if (unplaced) return `Give src/${unplaced} a layer in scripts/eslint-borders.mjs.`;
  if (FRONT_ENDS.includes(from) && !FOR_FRONT_ENDS.includes(to))
    return `A front end does not import src/${to}. Ask the core, in src/app.`;
  return layerOf(to) < layerOf(from)
    ? null
    : `src/${from} imports only from layers below it, and src/${to} is not one.`;
}

/** Why `file` may not import `specifier`, or null if it may. */
function objection(file, specifier) {
  const local = /^[./]/.test(specifier);
  const target = local ? fromRoot(resolve(root, dirname(file), specifier)) : specifier;
  const name = target.replace(/^node_modules\//, '');
  const pure = within(file, ...PURE_FOLDERS);
  const webview = within(file, 'webview');

  if (name === 'vscode' && !within(file, 'src/extension')) return 'Only src/extension imports vscode.';
  if (within(name, '@vscode/webview-ui-toolkit') && file !== 'webview/toolkit.tsx') {
    return 'Only webview/toolkit.tsx imports the toolkit, so that it can be replaced.';
  }
  if (file === 'src/app/api.ts') return 'This file ships alone as the types of the package.';
  if (!local) {
    const fromNode = specifier.startsWith('node:') || isBuiltin(specifier);
    return fromNode && (pure || webview)
      ? 'This folder also runs in a page, so it imports nothing from Node.'
      : null;
  }
  if (!webview) return layerObjection(file, target);
  return within(target, 'webview', 'src/view', 'src/base')
    ? null
    : 'The webview imports only src/view and src/base.';
}

/** Unlike no-restricted-imports, it follows relative paths and sees import() and require(). */
export const bordersRule = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const file = fromRoot(context.filename);
    function check(node) {
      if (!node) return;
      const message =
        typeof node.value === 'string' ? objection(file, node.value) : 'Name the module with a plain string.';
      if (message) context.report({ node, message });
    }
    return {
      'ImportDeclaration, ExportAllDeclaration, ExportNamedDeclaration, ImportExpression, TSImportType': (
        node,
      ) => check(node.source),
      TSExternalModuleReference: (node) => check(node.expression),
      'CallExpression[callee.name="require"]': (node) => check(node.arguments[0]),
    };
  },
};
