import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = resolve(fileURLToPath(new URL('..', import.meta.url)));
export const DIST = join(ROOT, 'dist');
export const OUT = join(ROOT, 'out');
export const CLI = join(DIST, 'cli.js');
export const VSIX = join(OUT, 'tokenscope.vsix');
export const DEMO = join(ROOT, 'media', 'demo', 'dot-prefix.tokens.jsonl');
export const DEMO_RUN = join(ROOT, 'media', 'demo', 'run.tokens.jsonl');
