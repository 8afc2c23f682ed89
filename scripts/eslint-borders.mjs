import { isBuiltin } from 'node:module';
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The folders of src that touch no network and no disk, so that they also run in a page. */
export const PURE_FOLDERS = [
  'base',
  'trace',
  'apis',
  'importers',
  'dialects',
  'grammar',
  'turn',
  'rules',
  'analysis',
  'view',
  'compare',
  'report',
].map((name) => `src/${name}`);

const root = resolve(dirname(fileURLToPath(import.meta.url)), '..');
const fromRoot = (path) => relative(root, path).replaceAll(sep, '/');
const within = (path, ...folders) => folders.some((folder) => `${path}/`.startsWith(`${folder}/`));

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
  if (!local) {
    const fromNode = specifier.startsWith('node:') || isBuiltin(specifier);
    return fromNode && (pure || webview)
      ? 'This folder also runs in a page, so it imports nothing from Node.'
      : null;
  }
  if (webview && !within(target, 'webview', 'src/view')) return 'The webview imports only src/view.';
  if (pure && !within(target, ...PURE_FOLDERS)) {
    return 'This folder touches no network and no disk, so it imports only from folders that do not either.';
  }
  if (within(target, 'src/extension') && !within(file, 'src/extension')) {
    return 'src/extension needs vscode, so nothing else imports it.';
  }
  return null;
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
