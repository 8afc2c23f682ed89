/** A copy on disk of a file that is elsewhere, such as in a commit. The worker reads only from disk. */
import { appendFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

export interface MirroredFile {
  name: string;
  /** Differs whenever the content may. */
  version(): Promise<string>;
  read(): Promise<Uint8Array>;
}

const POLL_MS = 1000;
/** A change fetches the whole file, so a slow source is asked less often. */
const REST_FACTOR = 4;

export class Mirror {
  private bytes: Uint8Array | null = null;
  private version: string | null = null;
  private timer: NodeJS.Timeout | undefined;
  private disposed = false;
  readonly path: string;

  private constructor(
    private readonly original: MirroredFile,
    private readonly folder: string,
  ) {
    this.path = join(folder, original.name.replace(/[^\w.-]|^\.*$/g, '_').slice(-100));
  }

  static async open(original: MirroredFile): Promise<Mirror> {
    const mirror = new Mirror(original, await mkdtemp(join(tmpdir(), 'tokenscope-')));
    try {
      await mirror.update();
    } catch (error) {
      mirror.dispose();
      throw error;
    }
    mirror.pollAfter(POLL_MS);
    return mirror;
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
    void rm(this.folder, { recursive: true, force: true }).catch(() => undefined);
  }

  private pollAfter(delay: number): void {
    if (!this.disposed) this.timer = setTimeout(() => void this.poll(), delay);
  }

  private async poll(): Promise<void> {
    const started = performance.now();
    // An original that is out of reach may come back. Until then the copy keeps what it has.
    await this.update().catch(() => undefined);
    this.pollAfter(Math.max(POLL_MS, (performance.now() - started) * REST_FACTOR));
  }

  private async update(): Promise<void> {
    const version = await this.original.version();
    if (version === this.version) return;
    const [before, bytes] = [this.bytes, await this.original.read()];
    if (before === null || Buffer.compare(before, bytes.subarray(0, before.length)) !== 0) {
      // A new file, so that the reader starts over.
      await writeFileAtomic(this.path, Buffer.from(bytes), { fsync: false });
    } else if (bytes.length > before.length) await appendFile(this.path, bytes.subarray(before.length));
    [this.bytes, this.version] = [bytes, version];
  }
}
