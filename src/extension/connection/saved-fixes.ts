/** The fixes that the user has applied to each server. They are files, so that every proxy starts with them. */
import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { publicAddress } from '../../app/servers';
import { decodeOrFail } from '../../base/decode';
import { type Fix, FIX_SCHEMA } from '../../trace/fix';

export class SavedFixes {
  constructor(private readonly storage: string) {}

  /** In the order in which they were applied. */
  async files(upstream: string): Promise<string[]> {
    const folder = this.folder(upstream);
    const names = await readdir(folder).catch(() => []);
    return names
      .filter((name) => /^\d+\.json$/.test(name))
      .sort((a, b) => parseInt(a) - parseInt(b))
      .map((name) => join(folder, name));
  }

  async change(upstream: string, change: (fixes: readonly Fix[]) => Fix[]): Promise<void> {
    const texts = await Promise.all((await this.files(upstream)).map((file) => readFile(file, 'utf8')));
    const fixes = change(texts.map((text) => decodeOrFail(FIX_SCHEMA, JSON.parse(text))));
    const folder = this.folder(upstream);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    for (const [at, fix] of fixes.entries())
      await writeFileAtomic(join(folder, `${at}.json`), `${JSON.stringify(fix, null, 2)}\n`);
    for (const file of (await this.files(upstream)).slice(fixes.length)) await rm(file, { force: true });
  }

  private folder(upstream: string): string {
    const name = createHash('sha256').update(publicAddress(upstream)).digest('hex').slice(0, 16);
    return join(this.storage, 'fixes', name);
  }
}
