import { join, relative, sep } from 'node:path';
import { type Imports, importsOf, sourceFiles } from './imports.mts';

const STARTS_PROCESSES = /^((node:)?child_process|esbuild|@playwright\/test|@vscode\/vsce)$/;
/** These start no process, but take seconds over many or large inputs, so they are left to the whole check. */
const SWEEPS = [
  'dialects/properties',
  'experiments/shrink',
  'grammar/problems',
  'grammar/properties',
  'importers/json',
  'importers/saved',
  'proxy/recordings',
  'report/redaction',
  'report/tried',
  'rules/json-schema',
  'view/flow-layout',
].map((name) => `test/${name}.test.ts`);

/**
 * The test files that import nothing that starts a process, directly or through a helper, as paths from `root`.
 * Imports are not followed into the product, where one seldom means a start.
 */
export function unitTestFiles(root: string): string[] {
  const fromRoot = (file: string): string => relative(root, file).replaceAll(sep, '/');
  const known = new Map<string, Imports>();

  function startsProcesses(test: string): boolean {
    const reached = new Set([test]);
    for (const file of reached) {
      const imports = known.get(file) ?? importsOf(file);
      known.set(file, imports);
      if (imports.packages.some((name) => STARTS_PROCESSES.test(name))) return true;
      for (const next of imports.files) if (/^(test|scripts)\//.test(fromRoot(next))) reached.add(next);
    }
    return false;
  }

  return sourceFiles(join(root, 'test'))
    .filter((file) => /\.test\.tsx?$/.test(file) && !startsProcesses(file))
    .map(fromRoot)
    .filter((file) => !SWEEPS.includes(file));
}
