import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

/** Writes a file and its folders. */
export function put(path, content = '', mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content), { mode });
  return path;
}

/** A shell script in the place of a program. */
export function standIn(path, body = '') {
  return put(path, `#!/bin/sh\n${body}\n`, 0o755);
}
