/** What an open preview needs to come back after a reload. It holds secrets, so the editor's own state gets only an ID. */
import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { strFromU8, unzipSync } from 'fflate';
import { version } from '../../../package.json';
import type { BuiltReport, Report } from '../../app/report';
import type { Target } from '../../app/writable-trace';
import { Failure } from '../../base/failure';
import { savePrivateFile } from '../../app/files';
import type { ReportEdits } from '../../view/report-preview';

/** The last number changes with what a preview stores, or with what its zip may hold. */
const WRITER = `${version}/2`;
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

export interface OpenReport {
  target: Target;
  findingId: string | undefined;
  /** The zip's. */
  path: string;
  /** URIs from Save As. */
  copies: string[];
  edits: ReportEdits;
  built: BuiltReport;
}

/** The files are not stored, since the zip has them. */
interface Stored extends Omit<OpenReport, 'built'> {
  version: string;
  report: Omit<Report, 'files'>;
  zipDigest: string;
}

const digest = (zip: Uint8Array): string => createHash('sha256').update(zip).digest('hex');

/** Each preview has a folder, named by a UUID. */
export class SavedPreviews {
  constructor(private readonly root: string) {}

  async save(id: string, { built, ...choices }: OpenReport): Promise<void> {
    const folder = this.folderOf(id);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    savePrivateFile(join(folder, 'turn'), built.frozenTurn);
    const report = { ...built.report, files: [] };
    const stored: Stored = { ...choices, version: WRITER, report, zipDigest: digest(built.zip) };
    savePrivateFile(join(folder, 'preview'), serialize(stored));
  }

  /** Refuses where the preview would no longer describe its zip. */
  async load(id: string): Promise<OpenReport> {
    const folder = this.folderOf(id);
    const [state, frozenTurn] = await Promise.all([
      readFile(join(folder, 'preview')),
      readFile(join(folder, 'turn')),
    ]).catch((cause: unknown) => {
      throw new Failure('disk', 'Its choices are no longer stored.', { cause });
    });
    const { version: writer, report, zipDigest, ...choices } = deserialize(state) as Stored;
    if (writer !== WRITER) throw new Failure('not-possible', 'Another version of Tokenscope made it.');
    const zip = await readFile(choices.path).catch(() => null);
    if (zip === null || digest(zip) !== zipDigest)
      throw new Failure('not-possible', `${choices.path} has been moved or changed.`);
    const files = Object.entries(unzipSync(zip)).map(([name, bytes]) => ({ name, text: strFromU8(bytes) }));
    await utimes(folder, new Date(), new Date());
    return { ...choices, built: { report: { ...report, files }, zip, frozenTurn } };
  }

  async discard(id: string): Promise<void> {
    await rm(this.folderOf(id), { recursive: true, force: true });
  }

  /** For those whose window never came back. */
  async prune(now = Date.now()): Promise<void> {
    for (const id of await readdir(this.root).catch(() => [])) {
      const used = (await stat(join(this.root, id)).catch(() => null))?.mtimeMs ?? now;
      if (now - used > KEPT_MS) await rm(join(this.root, id), { recursive: true, force: true });
    }
  }

  private folderOf(id: string): string {
    if (!/^[\da-f-]{36}$/.test(id)) throw new Failure('bad-input', 'Its choices were not stored.');
    return join(this.root, id);
  }
}
