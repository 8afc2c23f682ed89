import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/demo/record.ts'], setupFiles: ['test/support/setup.ts'], testTimeout: 120_000 },
});
