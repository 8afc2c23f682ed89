import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import tseslint from 'typescript-eslint';
import { bordersRule, PURE_FOLDERS } from './scripts/eslint-borders.mjs';

const NETWORK_GLOBALS = [
  'fetch',
  'XMLHttpRequest',
  'WebSocket',
  'WebTransport',
  'EventSource',
  'RTCPeerConnection',
];
const NODE_GLOBALS = ['process', 'Buffer', 'require', '__dirname', '__filename'];

const PLAIN_ERROR = {
  selector: ':matches(NewExpression, CallExpression)[callee.name="Error"]',
  message: 'Use a Failure with a code, from src/base/failure.ts.',
};

const FLAVOR = 'Identifier[name="flavor"]';
const FLAVOR_COMPARISON = {
  selector: [
    `BinaryExpression[operator=/^[!=]=/] ${FLAVOR}`,
    `SwitchStatement > ${FLAVOR}.discriminant`,
    `SwitchStatement > .discriminant ${FLAVOR}`,
    `CallExpression[callee.property.name=/^(includes|has)$/] ${FLAVOR}`,
  ].join(', '),
  message: 'Ask what the server can do, not which one it is.',
};

// A new version empties ESLint's cache, which does not see that a rule's code has changed.
const bordersVersion = createHash('sha256')
  .update(readFileSync(`${import.meta.dirname}/scripts/eslint-borders.mjs`))
  .digest('hex');

function forbidGlobals(names) {
  const message = 'This folder touches no network and no disk, and also runs in a page.';
  const globals = names.map((name) => ({ name, message }));
  return {
    'no-restricted-globals': ['error', { globals, checkGlobalObject: true, globalObjects: ['global'] }],
    'no-restricted-properties': ['error', { property: 'sendBeacon', message }],
  };
}

export default defineConfig(
  globalIgnores(['dist', 'out', 'media', 'test/fixtures']),
  { linterOptions: { reportUnusedDisableDirectives: 'error' } },
  js.configs.recommended,
  {
    files: ['test/**/*.{ts,tsx}', '*.mts'],
    extends: [tseslint.configs.recommended],
  },
  {
    files: ['{src,webview,scripts}/**/*.{ts,tsx,mts}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': [
        'error',
        { allowAny: false, allowBoolean: false, allowNullish: false, allowNumber: true },
      ],
    },
  },
  {
    files: ['**/*.{ts,tsx}'],
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: ['{src,webview}/**/*.{ts,tsx,mts,js,mjs}'],
    plugins: {
      tokenscope: { meta: { name: 'tokenscope', version: bordersVersion }, rules: { borders: bordersRule } },
    },
    rules: {
      'tokenscope/borders': 'error',
      'no-restricted-syntax': ['error', PLAIN_ERROR, FLAVOR_COMPARISON],
    },
  },
  {
    // These tell one server from another, so that nothing else has to.
    files: ['src/{backends,trace,importers}/**/*.ts'],
    rules: { 'no-restricted-syntax': ['error', PLAIN_ERROR] },
  },
  {
    files: [...PURE_FOLDERS, 'webview'].map((folder) => `${folder}/**/*.{ts,tsx,mts,js,mjs}`),
    // `checkGlobalObject` sees only the global objects that are declared.
    languageOptions: { globals: { global: 'readonly', self: 'readonly', window: 'readonly' } },
    rules: forbidGlobals([...NETWORK_GLOBALS, ...NODE_GLOBALS]),
  },
);
