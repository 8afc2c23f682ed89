import { Gunzip, Unzip, UnzipInflate } from 'fflate';
import { errorMessage, Failure } from '../../base/failure';
import { asObject } from '../../base/json';
import { TRACE_SUFFIX } from '../../trace/records';
import { Joiner } from '../shared/join';

/** Small, because a chunk of gzip can stand for a thousand times its size. */
const CHUNK_BYTES = 1 << 12;
/** Streams and logs pack to about a fiftieth. */
const MAX_RATIO = 200;
const FREE_BYTES = 16 * 2 ** 20;
const GZIP_ID = [0x1f, 0x8b];

type Inflater = Gunzip | ReportUnzip;

/** Only the inflater's own errors have a numeric code. */
const isInflaterError = (error: unknown): boolean => typeof asObject(error)?.code === 'number';

const ZIP_ID = [0x50, 0x4b, 3, 4];

export function isZip(bytes: Uint8Array): boolean {
  return ZIP_ID.every((byte, at) => byte === bytes[at]);
}

/** Reads the trace out of a bug report as its bytes arrive. Nothing is written, so its names cannot matter. */
class ReportUnzip {
  private trace: 'unseen' | 'begun' | 'whole' = 'unseen';
  private readonly unzip = new Unzip((file) => {
    if (this.trace !== 'unseen' || !file.name.endsWith(TRACE_SUFFIX) || file.name.startsWith('__MACOSX/'))
      return;
    this.trace = 'begun';
    file.ondata = (error, bytes, isLast) => {
      if (error) throw error;
      this.onBytes(bytes);
      if (isLast) this.trace = 'whole';
    };
    file.start();
  });

  constructor(private readonly onBytes: (bytes: Uint8Array) => void) {
    this.unzip.register(UnzipInflate);
  }

  push(bytes: Uint8Array, isLast = false): void {
    if (isLast && this.trace === 'unseen')
      throw new Failure(
        'bad-input',
        'It is a zip with no Tokenscope trace, or one that is cut short. Unpack it, and open its files.',
      );
    if (this.trace !== 'whole') this.unzip.push(bytes, isLast);
  }
}

/** Passes bytes on, unpacking them first where they start as gzip, a zip or a compacted turn does. */
export class Unpacker {
  private inflater: Inflater | null | undefined;
  private packed = 0;
  private unpacked = 0;
  private readonly joiner: Joiner;

  /** A compacted turn can be read only with its `file`, beside which its shared parts are. */
  constructor(onBytes: (bytes: Uint8Array) => void, file?: string) {
    this.joiner = new Joiner(onBytes, file);
  }

  push(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    if (this.inflater === undefined) {
      const isGzip = bytes.subarray(0, GZIP_ID.length).every((byte, at) => byte === GZIP_ID[at]);
      const pass = (chunk: Uint8Array): void => this.pass(chunk);
      this.inflater = isGzip ? new Gunzip(pass) : isZip(bytes) ? new ReportUnzip(pass) : null;
    }
    if (this.inflater === null) this.joiner.push(bytes);
    else this.inflate(this.inflater, bytes);
  }

  /** False if the packed data stops short. */
  end(): boolean {
    try {
      this.inflater?.push(new Uint8Array(), true);
      this.joiner.end();
      return true;
    } catch (error) {
      if (!isInflaterError(error)) throw error;
      this.joiner.end();
      return false;
    }
  }

  private pass(chunk: Uint8Array): void {
    this.unpacked += chunk.length;
    if (this.unpacked > FREE_BYTES + this.packed * MAX_RATIO) {
      throw new Failure(
        'over-limit',
        `It unpacks to more than ${MAX_RATIO} times its size, as a gzip bomb does. If you trust it, unpack it first.`,
      );
    }
    this.joiner.push(chunk);
  }

  private inflate(inflater: Inflater, bytes: Uint8Array): void {
    try {
      for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
        // A copy, because the inflater keeps what it has not used, and the caller's buffer is reused.
        const chunk = new Uint8Array(bytes.subarray(at, at + CHUNK_BYTES));
        this.packed += chunk.length;
        inflater.push(chunk);
      }
    } catch (error) {
      if (!isInflaterError(error)) throw error;
      throw new Failure(
        'bad-input',
        `It starts as a ${inflater instanceof Gunzip ? 'gzip' : 'zip'} file, but is damaged (${errorMessage(error)}).`,
        { cause: error },
      );
    }
  }
}
