import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/demo/record.ts', 'test/demo/pictures.ts'],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
