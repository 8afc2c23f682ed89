import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { describe, expect, it } from 'vitest';
import { ROOT } from '../../scripts/paths';

// The files below do not exist, so the type checker cannot know them. The borders do not need it.
const eslint = new ESLint({ cwd: ROOT, overrideConfig: tseslint.configs.disableTypeChecked });

async function brokenRules(filePath, code) {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  return messages.map((message) => message.ruleId ?? message.message);
}

const PURE = [
  'trace',
  'apis',
  'turn',
  'conversation',
  'importers',
  'dialects',
  'grammar',
  'rules',
  'analysis',
  'view',
  'report',
];
const IMPURE = ['backends', 'proxy', 'storage', 'cli', 'extension'];
const BEHIND_THE_CORE = [
  'experiments',
  'exchange',
  'proxy',
  'backends',
  'storage',
  'telemetry',
  'rules',
  'analysis',
  'importers',
  'report',
];

describe('the borders', () => {
  it.each([
    ...PURE.map((folder) => [`src/${folder}/a.ts`, "import 'node:fs';"]),
    ...IMPURE.map((folder) => ['src/rules/a.ts', `import '../${folder}/b';`]),
    ['src/apis/a.ts', "import 'fs/promises';"],
    ['src/apis/a.ts', "export * from 'http';"],
    ['src/apis/a.ts', "export { b } from '../trace/../server/b';"],
    ['src/apis/deep/a.ts', "await import('../../proxy/b');"],
    ['src/apis/a.ts', "await import('node:' + 'fs');"],
    ['src/apis/a.ts', "import fs = require('fs');"],
    ['src/apis/a.ts', "export type A = import('node:http').Server;"],
    ['src/turn/a.ts', "import type { B } from '../rules/b';"],
    ['src/rules/a.ts', "import '../analysis/b';"],
    ['src/proxy/a.ts', "import '../experiments/b';"],
    ['src/storage/a.ts', "import '../backends/b';"],
    ['src/extension/a.ts', "import '../cli/b';"],
    ...['cli', 'extension', 'mcp'].flatMap((frontEnd) =>
      BEHIND_THE_CORE.map((folder) => [`src/${frontEnd}/a.ts`, `import '../${folder}/b';`]),
    ),
    ['src/cli/a.ts', "export type { B } from '../storage/b';"],
    ['src/app/a.ts', "import '../cli/b';"],
    ['src/app/api.ts', "export type { B } from '../turn/b';"],
    ['src/unplaced/a.ts', "import '../base/b';"],
    ['src/cli/a.ts', "import '../unplaced/b';"],
    ['src/cli/a.ts', "import '../../scripts/paths';"],
    ['src/proxy/a.ts', "require('vscode');"],
    ['src/cli/a.ts', "import 'vscode';"],
    ['src/cli/a.ts', "import '../extension/main';"],
    ['webview/a.tsx', "import '../src/turn/types';"],
    ['webview/a.tsx', "import '../src/viewer/b';"],
    ['webview/a.tsx', "import 'node:path';"],
    ['webview/a.tsx', "import '@vscode/webview-ui-toolkit/dist/button';"],
    ['src/extension/a.ts', "import '@vscode/webview-ui-toolkit';"],
  ])('refuse in %s: %s', async (file, code) => {
    expect(await brokenRules(file, code)).toContain('tokenscope/borders');
  });

  it.each([
    ...PURE.map((folder) => [`src/${folder}/a.ts`, 'export const a = fetch;']),
    ['src/view/a.ts', 'export const a = globalThis.fetch;'],
    ['src/view/a.ts', 'export const a = WebSocket;'],
    ['src/view/a.ts', 'export const a = process.env;'],
    ['webview/a.tsx', 'export const a = window.XMLHttpRequest;'],
  ])('refuse in %s: %s', async (file, code) => {
    expect(await brokenRules(file, code)).toContain('no-restricted-globals');
  });

  it.each([
    ['src/rules/a.ts', "import '../trace/records'; import 'ajv'; import './server';"],
    ['src/backends/a.ts', "import 'node:http'; export const a = fetch;"],
    ['src/extension/deep/a.ts', "import 'vscode'; import '../../app/proxy/b';"],
    ['src/mcp/a.ts', "import '../app'; import '../view/b'; import '../base/b';"],
    ['webview/deep/a.tsx', "import '../../src/view/protocol'; import '../toolkit'; import 'preact';"],
    ['webview/toolkit.tsx', "import '@vscode/webview-ui-toolkit';"],
  ])('allow in %s: %s', async (file, code) => {
    expect(await brokenRules(file, code)).toEqual([]);
  });
});

describe('failures and servers', () => {
  it.each([
    ['src/rules/a.ts', "throw new Error('a');"],
    ['src/backends/a.ts', "throw Error('a');"],
    ['webview/a.tsx', "reject(new Error('a'));"],
    ['src/rules/a.ts', "use(server.flavor === 'fork');"],
    ['src/proxy/a.ts', "use('fork' !== turn.server?.flavor);"],
    ['src/proxy/a.ts', "const { flavor } = server; use(flavor === 'fork');"],
    ['src/view/a.ts', 'switch (server?.flavor) { default: }'],
    ['src/view/a.ts', 'switch (flavor) { default: }'],
    ['src/view/a.ts', "use(['fork'].includes(server.flavor));"],
  ])('refuse in %s: %s', async (file, code) => {
    expect(await brokenRules(file, code)).toEqual(['no-restricted-syntax']);
  });

  it.each([
    ['src/rules/a.ts', "throw new Failure('internal', 'a');"],
    ['src/view/a.ts', 'use(NAMES[server.flavor]);'],
    ...['backends', 'trace', 'importers'].map((name) => [`src/${name}/a.ts`, "use(a.flavor === 'fork');"]),
  ])('allow in %s: %s', async (file, code) => {
    expect(await brokenRules(file, code)).toEqual([]);
  });
});

describe('annotations', () => {
  it('are required in source, where any is refused', async () => {
    expect(await brokenRules('src/cli/a.ts', 'export function a(b: any) { return b; }')).toEqual([
      '@typescript-eslint/explicit-function-return-type',
      '@typescript-eslint/no-explicit-any',
    ]);
  });

  it('are optional in tests, which are still linted', async () => {
    const code = 'export function a(b) { debugger; return b; }';
    expect(await brokenRules('test/a.test.ts', code)).toEqual(['no-debugger']);
  });
});
