import { realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { errorMessage } from '../base/failure';

function replace(path: string, data: string | Uint8Array): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, data, { mode: 0o600 });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Only the user can read it, and an earlier file stays whole if this fails. A link is followed, and a pipe written to. */
export function savePrivateFile(path: string, data: string | Uint8Array): void {
  try {
    const earlier = statSync(path, { throwIfNoEntry: false });
    if (earlier === undefined) replace(path, data);
    else if (earlier.isFile()) replace(realpathSync(path), data);
    else writeFileSync(path, data);
  } catch (error) {
    throw new Error(`Cannot write ${path}: ${errorMessage(error).replace(/, \w+ '.*/, '')}`, {
      cause: error,
    });
  }
}
