/** Set-up of the unit tests: starting a process fails, even if the code under test swallows the error. */
import { createRequire, syncBuiltinESMExports } from 'node:module';
import { afterAll, afterEach } from 'vitest';

// An import would make the test of this file an integration test.
const childProcess = createRequire(import.meta.url)('node:child_process');

const refusals: Error[] = [];

function refuse(): never {
  const error = new Error(
    "A unit test starts no process. Import 'node:child_process' to make the file an integration test.",
  );
  refusals.push(error);
  throw error;
}

export function takeRefusals(): Error[] {
  return refusals.splice(0);
}

function failIfRefused(): void {
  const [first] = takeRefusals();
  if (first) throw first;
}

// Every asynchronous way to start a process ends in this method.
Object.assign(childProcess.ChildProcess.prototype, { spawn: refuse });
Object.assign(childProcess, { spawnSync: refuse, execSync: refuse, execFileSync: refuse });
syncBuiltinESMExports();

afterEach(failIfRefused);
afterAll(failIfRefused);
