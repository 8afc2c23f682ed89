import { Unzip, UnzipInflate } from 'fflate';
import { Failure } from '../../base/failure';
import { TRACE_SUFFIX } from '../../trace/records';

const ZIP_ID = [0x50, 0x4b, 3, 4];

export function isZip(bytes: Uint8Array): boolean {
  return ZIP_ID.every((byte, at) => byte === bytes[at]);
}

/** Reads the trace out of a bug report as its bytes arrive. Nothing is written, so its names cannot matter. */
export class ReportUnzip {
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
