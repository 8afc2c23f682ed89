import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { unitTestFiles } from './scripts/unit-tests.mts';

const unitTests = unitTestFiles(import.meta.dirname);

// The limits only end a test that hangs; none of them measures speed.
const common = {
  setupFiles: ['test/support/setup.ts'],
  expect: { poll: { timeout: 20_000 } },
  testTimeout: 60_000,
  hookTimeout: 90_000,
};

export default defineConfig({
  test: {
    // By default vitest leaves a core free, which on two cores means one file at a time.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      {
        test: {
          ...common,
          name: 'unit',
          include: unitTests,
          setupFiles: [...common.setupFiles, 'test/support/no-processes.ts'],
          pool: 'threads',
          sequence: { groupOrder: 0 },
        },
      },
      {
        test: {
          ...common,
          name: 'integration',
          include: ['test/**/*.test.{ts,tsx}'],
          exclude: ['test/editor/**', ...unitTests],
          sequence: { groupOrder: 0 },
        },
      },
      {
        test: {
          ...common,
          name: 'editor',
          include: ['test/editor/**/*.test.ts'],
          testTimeout: 180_000,
          hookTimeout: 240_000,
          // An editor and its browser keep two cores busy.
          fileParallelism: false,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
