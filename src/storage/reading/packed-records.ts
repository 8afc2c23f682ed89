import { deserialize, serialize } from 'node:v8';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { sharesHistory } from '../../importers/json/conversation';
import type { TraceRecord } from '../../trace/records';

const BATCH_RECORDS = 512;

/** A turn's records, compressed, so that its analysis can be dropped and made again. */
export class PackedRecords {
  private readonly batches: (Uint8Array | TraceRecord[])[] = [];
  private loose: TraceRecord[] = [];

  add(record: TraceRecord): void {
    if (sharesHistory(record)) {
      // Packing would give each turn of a conversation its own copy of the history.
      this.batches.push([...this.loose.splice(0), record]);
    } else if (this.loose.push(record) >= BATCH_RECORDS) this.pack();
  }

  pack(): void {
    const { loose } = this;
    if (loose.length === 0) return;
    this.loose = [];
    try {
      // A copy, because a short result keeps the compressor's whole buffer alive.
      this.batches.push(new Uint8Array(deflateRawSync(serialize(loose), { level: 1 })));
    } catch {
      // JSON can be nested more deeply than the serialiser's stack allows.
      this.batches.push(loose);
    }
  }

  *[Symbol.iterator](): Generator<TraceRecord> {
    for (const batch of this.batches)
      yield* Array.isArray(batch) ? batch : (deserialize(inflateRawSync(batch)) as TraceRecord[]);
    yield* this.loose;
  }
}
