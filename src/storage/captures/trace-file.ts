/** One turn's file. A failing disk is reported once, and costs the recording and nothing else. */
import {
  closeSync,
  createWriteStream,
  mkdirSync,
  openSync,
  rm,
  writeFileSync,
  type WriteStream,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { errorMessage } from '../../base/failure';
import { asObject } from '../../base/json';
import { recordLine, TRACE_SUFFIX, type TraceRecord } from '../../trace/records';

export type Destination = { file: string } | { dir: string };

/** A disk that stalls must not fill the memory, and must not hold up the agent either. */
const MAX_UNWRITTEN_BYTES = 128 * 2 ** 20;
/** Lines wait this long for others. A write for each token wakes a thread just as the agent needs the CPU. */
const GATHER_MS = 20;

let lastStamp = 0;

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

function create(destination: Destination): { path: string; fd: number } {
  if ('file' in destination) {
    const path = resolve(destination.file);
    makePrivateFolder(dirname(path));
    return { path, fd: openSync(path, 'w', 0o600) };
  }
  makePrivateFolder(destination.dir);
  for (;;) {
    // Each name is later than the last, even within a millisecond or when the clock is set back.
    lastStamp = Math.max(lastStamp + 1, Date.now());
    const name = new Date(lastStamp).toISOString().replace(/[:.]/g, '-');
    const path = join(resolve(destination.dir), name + TRACE_SUFFIX);
    try {
      return { path, fd: openSync(path, 'wx', 0o600) };
    } catch (error) {
      if (asObject(error)?.code !== 'EEXIST') throw error;
    }
  }
}

export class TraceFile {
  /** Absent if the file could not be made. */
  readonly path?: string;
  failed = false;
  private stream?: WriteStream;
  private closed?: Promise<void>;

  /** `opening` is on disk when this returns, so whoever is told of the file can read it. */
  constructor(
    private readonly destination: Destination,
    opening: TraceRecord[],
    private readonly onProblem: (message: string) => void,
  ) {
    let created: { path: string; fd: number } | undefined;
    try {
      created = create(destination);
      const { fd } = created;
      writeFileSync(fd, opening.map(recordLine).join(''));
      this.path = created.path;
      this.stream = createWriteStream(created.path, { fd }).on('error', (error) => this.fail(error));
    } catch (error) {
      if (created !== undefined) closeSync(created.fd);
      // A full disk would otherwise leave a file that is no trace for each turn.
      if (created !== undefined && 'dir' in destination) rm(created.path, () => undefined);
      this.fail(error);
    }
  }

  append(...records: TraceRecord[]): void {
    this.appendLines(Buffer.from(records.map(recordLine).join('')));
  }

  appendLines(lines: Buffer): void {
    const { stream } = this;
    if (stream === undefined || lines.length === 0) return;
    if (stream.writableLength > MAX_UNWRITTEN_BYTES) return this.fail('the disk cannot keep up');
    if (stream.writableCorked === 0) {
      stream.cork();
      setTimeout(() => stream.uncork(), GATHER_MS);
    }
    stream.write(lines);
  }

  /** Settles when all that has been appended is on disk, or has failed. */
  async flush(): Promise<void> {
    const { stream } = this;
    await (stream ? new Promise((done) => stream.write('', done)) : this.closed);
  }

  /** Nothing is written after this. */
  async close(): Promise<void> {
    const { stream } = this;
    this.stream = undefined;
    if (stream !== undefined) this.closed = new Promise((done) => stream.once('close', done).end());
    await this.closed;
  }

  private fail(cause: unknown): void {
    if (this.failed) return;
    this.failed = true;
    this.stream?.destroy();
    this.stream = undefined;
    const place = 'file' in this.destination ? this.destination.file : this.destination.dir;
    this.onProblem(`A turn could not be recorded in ${place}: ${errorMessage(cause)}`);
  }
}
