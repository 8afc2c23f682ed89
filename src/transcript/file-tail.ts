import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { Gunzip } from 'fflate';
import { asObject, errorMessage } from '../trace/json';

const CHUNK_BYTES = 1 << 20;
/** Small, because a chunk of gzip can stand for a thousand times its size. */
const GZIP_CHUNK_BYTES = 1 << 14;

function inflate(gunzip: Gunzip, bytes: Uint8Array): void {
  try {
    for (let at = 0; at < bytes.length; at += GZIP_CHUNK_BYTES) {
      // A copy, because the inflater keeps what it has not used, and the caller's buffer is reused.
      gunzip.push(new Uint8Array(bytes.subarray(at, at + GZIP_CHUNK_BYTES)));
    }
  } catch (error) {
    // Only the inflater's own errors have a numeric code.
    if (typeof asObject(error)?.code !== 'number') throw error;
    throw new Error(`It starts as a gzip file, but is damaged (${errorMessage(error)}).`, { cause: error });
  }
}

/** Passes bytes on, unpacking them first where they start as gzip does. */
export function unpacking(onBytes: (bytes: Uint8Array) => void): (bytes: Uint8Array) => void {
  let gunzip: Gunzip | null | undefined;
  return (bytes) => {
    if (gunzip === undefined) gunzip = bytes[0] === 0x1f && bytes[1] === 0x8b ? new Gunzip(onBytes) : null;
    if (gunzip === null) onBytes(bytes);
    else inflate(gunzip, bytes);
  };
}

/** Reads a file from where the last reading stopped. */
export class FileTail {
  modified = 0;
  private position = 0;
  private identity: number | null = null;

  constructor(
    private readonly path: string,
    private readonly onBytes: (bytes: Uint8Array) => void,
  ) {}

  /** `replaced` means that the file was cut short or swapped for another, and that nothing was read. */
  read(): 'unchanged' | 'grew' | 'replaced' {
    const descriptor = openSync(this.path, 'r');
    try {
      const { size, ino, mtimeMs } = fstatSync(descriptor);
      if (size < this.position || (this.identity ?? ino) !== ino) return 'replaced';
      this.identity = ino;
      this.modified = mtimeMs;
      if (size === this.position) return 'unchanged';
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - this.position));
      while (this.position < size) {
        const length = readSync(descriptor, chunk, 0, chunk.length, this.position);
        if (length === 0) break;
        this.position += length;
        this.onBytes(chunk.subarray(0, length));
      }
      return 'grew';
    } finally {
      closeSync(descriptor);
    }
  }
}
