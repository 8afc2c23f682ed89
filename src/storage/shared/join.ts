import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { Failure } from '../../base/failure';
import { SHARED_FOLDER, sharedPath } from '../captures/names';
import { damagedIndex, partPath, readPart, splitIndex, startsIndex, type PartPlace } from './format';

const ADVICE = `A compacted turn needs its capture's "${SHARED_FOLDER}" folder. In that capture, "tokenscope extract TURN --out FILE" saves a turn that stands alone.`;

/** Puts a compacted turn's shared parts back as its bytes pass. Other bytes pass as they are. */
export class Joiner {
  /** Until it is known whether there is an index. */
  private head: Buffer | null = Buffer.alloc(0);
  private cuts: PartPlace[] = [];
  private position = 0;

  /** `file` is where the bytes come from, unless that is a pipe. */
  constructor(
    private readonly onBytes: (bytes: Uint8Array) => void,
    private readonly file?: string,
  ) {}

  push(bytes: Uint8Array): void {
    if (this.head === null) return this.pass(bytes);
    const view = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const head = this.head.length === 0 ? view : Buffer.concat([this.head, view]);
    const split = splitIndex(head);
    // A copy, because the caller's buffer is reused.
    this.head = split === undefined ? Buffer.from(head) : null;
    if (split === undefined) return;
    this.cuts = split.cuts;
    this.pass(split.rest);
  }

  end(): void {
    const { head } = this;
    if (this.cuts[0] !== undefined) {
      this.read(this.cuts[0].parts);
      throw new Failure('bad-input', 'It is a compacted turn that is cut short.');
    }
    if (head === null || head.length === 0) return;
    if (startsIndex(head)) throw damagedIndex();
    this.head = null;
    this.onBytes(head);
  }

  private pass(bytes: Uint8Array): void {
    let from = 0;
    for (let cut = this.cuts[0]; cut && cut.at <= this.position + bytes.length; cut = this.cuts[0]) {
      // All are read first, so that a failure passes on no half of a record.
      const parts = this.read(cut.parts);
      this.onBytes(bytes.subarray(from, cut.at - this.position));
      from = cut.at - this.position;
      this.onBytes(parts);
      this.cuts.shift();
    }
    this.position += bytes.length;
    if (from < bytes.length) this.onBytes(bytes.subarray(from));
  }

  private read(names: string[]): Buffer {
    if (this.file === undefined)
      throw new Failure('bad-input', `It is a compacted turn, so give its path. ${ADVICE}`);
    const folder = sharedPath(dirname(realpathSync(this.file)));
    return Buffer.concat(
      names.map((name) => {
        const part = readPart(folder, name);
        if (typeof part !== 'string') return part;
        throw new Failure('bad-input', `Its shared part ${partPath(folder, name)} is ${part}. ${ADVICE}`);
      }),
    );
  }
}
