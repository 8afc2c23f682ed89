/** A report's file. Its name comes from the clock alone, never from the trace. */
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errorMessage, Failure } from '../../base/failure';
import { asObject } from '../../base/json';
import { savePrivateFile } from '../../app/files';

function cannotWrite(path: string, error: unknown): Failure {
  const reason = errorMessage(error).replace(/, \w+ '.*/, '');
  return new Failure('disk', `Cannot write the report to ${path}: ${reason}.`, { cause: error });
}

/** Takes a name that no other file has, even if another window wants it too. Gives the path. */
export async function createZip(folder: string, zip: Uint8Array, now = new Date()): Promise<string> {
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  const stamp = local.toISOString().slice(0, 19).replaceAll(':', '').replace('T', '-');
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw cannotWrite(folder, error);
  });
  for (let count = 1; ; count++) {
    const path = join(folder, `tokenscope-report-${stamp}${count > 1 ? `-${count}` : ''}.zip`);
    try {
      await writeFile(path, zip, { flag: 'wx', mode: 0o600 });
      return path;
    } catch (error) {
      if (asObject(error)?.code === 'EEXIST') continue;
      await rm(path, { force: true }).catch(() => undefined);
      throw cannotWrite(folder, error);
    }
  }
}

/** The earlier content stays whole if this fails. */
export async function replaceZip(path: string, zip: Uint8Array): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    savePrivateFile(path, zip);
  } catch (error) {
    throw cannotWrite(path, error instanceof Failure ? error.cause : error);
  }
}
