import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { takeRefusals } from '../support/no-processes';

// An import would make this an integration test.
const childProcess = createRequire(import.meta.url)('node:child_process');

test.each(['spawn', 'spawnSync', 'exec', 'execSync', 'execFile', 'execFileSync', 'fork'])(
  '%s fails in a unit test',
  (name) => {
    expect(() => childProcess[name]('no-such-program')).toThrow('starts no process');
    expect(takeRefusals()).toHaveLength(1);
  },
);
