import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const CHUNK_BYTES = 1 << 20;
/** Small enough that a slice ends near its time, even where the bytes are compressed. */
const SLICED_CHUNK_BYTES = 1 << 15;
const REMEMBERED_BYTES = 1024;

function bytesAt(descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
}

/** Reads a file from where the last reading stopped. */
export class FileTail {
  modified = 0;
  /** The share that has been read, if the last reading ran out of time. */
  progress: number | null = null;
  private position = 0;
  private identity: number | null = null;
  /** The two ends of what was read. They show a file that was written anew, and is as long or longer. */
  private ends: Buffer = Buffer.alloc(0);

  constructor(
    private readonly path: string,
    private readonly onBytes: (bytes: Uint8Array, share: number) => void,
    private readonly sliceMs = Infinity,
  ) {}

  /** `replaced` means that the file was cut short or swapped for another, and that nothing was read. */
  read(): 'unchanged' | 'grew' | 'replaced' {
    const deadline = performance.now() + this.sliceMs;
    this.progress = null;
    const descriptor = openSync(this.path, 'r');
    try {
      const { size, ino, mtimeMs } = fstatSync(descriptor);
      if (size < this.position || (this.identity ?? ino) !== ino) return 'replaced';
      const touched = size !== this.position || mtimeMs !== this.modified;
      if (touched && !this.readEnds(descriptor).equals(this.ends)) return 'replaced';
      this.identity = ino;
      this.modified = mtimeMs;
      if (size === this.position) return 'unchanged';
      const chunkBytes = this.sliceMs === Infinity ? CHUNK_BYTES : SLICED_CHUNK_BYTES;
      const chunk = Buffer.allocUnsafe(Math.min(chunkBytes, size - this.position));
      while (this.position < size) {
        const length = readSync(descriptor, chunk, 0, chunk.length, this.position);
        if (length === 0) break;
        this.position += length;
        this.ends = this.readEnds(descriptor);
        this.onBytes(chunk.subarray(0, length), this.position / size);
        if (performance.now() >= deadline && this.position < size) {
          this.progress = this.position / size;
          break;
        }
      }
      return 'grew';
    } finally {
      closeSync(descriptor);
    }
  }

  private readEnds(descriptor: number): Buffer {
    const length = Math.min(REMEMBERED_BYTES, this.position);
    return Buffer.concat([
      bytesAt(descriptor, 0, length),
      bytesAt(descriptor, this.position - length, length),
    ]);
  }
}
