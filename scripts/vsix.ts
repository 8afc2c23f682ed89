import { createVSIX } from '@vscode/vsce';
import { mkdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';

/** It catches a library that has slipped into several bundles. */
const MAX_BYTES = 2_000_000;

/** The editor shows no image or link of a README that is not on the web, so the .vsix has a page of its own. */
export const OVERVIEW = 'media/overview.md';

/** Packages the built extension in `folder`, replacing `target` in one step. */
export async function writeVsix(folder: string, target: string): Promise<void> {
  mkdirSync(dirname(target), { recursive: true });
  const draft = `${target}.${process.pid}.tmp`;
  try {
    await createVSIX({
      cwd: folder,
      packagePath: draft,
      readmePath: OVERVIEW,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
    const { size } = statSync(draft);
    if (size >= MAX_BYTES) throw new Error(`The .vsix has ${size} bytes, and must stay under ${MAX_BYTES}.`);
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}
