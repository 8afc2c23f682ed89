import { createVSIX } from '@vscode/vsce';
import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';

/** Packages the built extension in `folder`, replacing `target` in one step. */
export async function writeVsix(folder: string, target: string): Promise<void> {
  mkdirSync(dirname(target), { recursive: true });
  const draft = `${target}.${process.pid}.tmp`;
  try {
    await createVSIX({
      cwd: folder,
      packagePath: draft,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}
