import { defineConfig } from 'vitest/config';
import speed from '../speed.config.mts';

export default defineConfig({ test: { ...speed.test, include: ['test/bench/guard/*.run.ts'] } });
