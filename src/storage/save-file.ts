import { statSync, writeFileSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { errorMessage, Failure } from '../base/failure';

/** Only the user can read it, and an earlier file stays whole if this fails. A link is followed, and a pipe written to. */
export function savePrivateFile(path: string, data: string | Uint8Array): void {
  try {
    const earlier = statSync(path, { throwIfNoEntry: false });
    if (earlier !== undefined && !earlier.isFile()) return writeFileSync(path, data);
    // The draft is filled here, as the library takes a short write on a full disk for a whole one.
    writeFileAtomic.sync(path, '', { mode: 0o600, tmpfileCreated: (draft) => writeFileSync(draft, data) });
  } catch (error) {
    throw new Failure('disk', `Cannot write ${path}: ${errorMessage(error).replace(/, \w+ '.*/, '')}`, {
      cause: error,
    });
  }
}
