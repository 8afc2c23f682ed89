/** Keeps pasted text as files, so that its timeline is an editor like any other and survives a reload. */
import { createHash } from 'node:crypto';
import { mkdir, readdir, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const DAY_MS = 24 * 60 * 60 * 1000;
const KEPT_DAYS = 30;
/** In characters of up to four bytes, of which a name may have 255. */
const NAME_LENGTH = 55;

/** Valid on every file system. */
function fileName(origin: string, now: Date): string {
  const safe = origin.replace(/[^\p{L}\p{N} ._()-]/gu, '_').replace(/^[. ]+/, '');
  const day = now.toLocaleDateString('en-US', { month: 'short', day: 'numeric' });
  const time = now.toTimeString().slice(0, 5).replace(':', '.');
  return `${Array.from(safe).slice(-NAME_LENGTH).join('')}, ${day} ${time}.txt`;
}

/** Each paste has a folder named after its content, whose time says when it was last opened. */
export class Pastes {
  constructor(private readonly root: string) {}

  has(path: string): boolean {
    return dirname(dirname(path)) === this.root;
  }

  /** The same text gives the same file. */
  async save(text: string, origin: string, now = new Date()): Promise<string> {
    const folder = join(this.root, createHash('sha256').update(text).digest('hex').slice(0, 16));
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const known = (await readdir(folder)).find((name) => name.endsWith('.txt'));
    const path = join(folder, known ?? fileName(origin, now));
    if (known === undefined || (await stat(path)).size !== Buffer.byteLength(text)) {
      await writeFile(path, text, { mode: 0o600 });
      // A reader waits for more of a file that was just written, and a paste is complete.
      await utimes(path, now, new Date(now.getTime() - DAY_MS));
    }
    await this.touch(path, now);
    return path;
  }

  async touch(path: string, now = new Date()): Promise<void> {
    if (this.has(path)) await utimes(dirname(path), now, now).catch(() => undefined);
  }

  async discard(path: string): Promise<void> {
    if (this.has(path)) await rm(dirname(path), { recursive: true, force: true });
  }

  /** Removes those that were not opened for a month, but for the files in `inUse`. */
  async prune(inUse: readonly string[], now = new Date()): Promise<void> {
    const kept = new Set(inUse.map((path) => dirname(path)));
    for (const name of await readdir(this.root).catch(() => [])) {
      const folder = join(this.root, name);
      const opened = (await stat(folder).catch(() => null))?.mtimeMs ?? Infinity;
      if (!kept.has(folder) && now.getTime() - opened > KEPT_DAYS * DAY_MS)
        await rm(folder, { recursive: true, force: true });
    }
  }
}
