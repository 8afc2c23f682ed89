import { once } from 'node:events';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { LateFacts, OutputPiece } from '../app/check-json';

const BATCH_LENGTH = 1 << 16;
/** Shorter text would save less than the compressor takes to set up. */
const PACKED_LENGTH = 1 << 10;

async function write(text: string | Buffer): Promise<void> {
  // A reader that has seen enough, such as `head`, is no error.
  if (!process.stdout.write(text)) await once(process.stdout, 'drain').catch(() => undefined);
}

/** Standard output that can wait for later turns. What waits is compressed, since token lists run to gigabytes. */
export class HeldOutput {
  private held: (() => string | Buffer)[] = [];
  private batch = '';

  /** With `wait`, the facts are asked for at `release`, and everything after them is held until then. */
  async add(parts: Iterable<OutputPiece>, facts: () => LateFacts, wait: boolean): Promise<void> {
    for (const part of parts) {
      if (typeof part === 'string') this.batch += part;
      else if (!wait) this.batch += part(facts());
      else {
        await this.flush();
        this.held.push(() => part(facts()));
      }
      if (this.batch.length >= BATCH_LENGTH) await this.flush();
    }
    await this.flush();
  }

  async release(): Promise<void> {
    for (const text of this.held) await write(text());
    this.held = [];
  }

  private async flush(): Promise<void> {
    const { batch } = this;
    this.batch = '';
    if (batch === '') return;
    if (this.held.length === 0) return write(batch);
    if (batch.length < PACKED_LENGTH) {
      // A copy, because a slice of a string keeps the whole alive.
      const bytes = Buffer.from(batch);
      this.held.push(() => bytes);
      return;
    }
    // A copy, because a short result keeps the compressor's whole buffer alive.
    const packed = new Uint8Array(deflateRawSync(batch, { level: 1 }));
    this.held.push(() => inflateRawSync(packed));
  }
}
