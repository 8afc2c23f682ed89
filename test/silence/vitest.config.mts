import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/silence/*.run.ts'],
    setupFiles: ['test/support/setup.ts'],
    disableConsoleIntercept: true,
    testTimeout: 1_800_000,
  },
});
