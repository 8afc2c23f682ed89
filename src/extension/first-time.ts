import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** True once for each name. Every window hears of a turn at once, and only one can create the file. */
export function isFirstTime(storage: string, name: string): Promise<boolean> {
  return mkdir(storage, { recursive: true, mode: 0o700 })
    .then(() => writeFile(join(storage, name), '', { flag: 'wx' }))
    .then(
      () => true,
      () => false,
    );
}
