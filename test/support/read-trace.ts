import { LineSplitter } from '../../src/base/lines';
import { readTraceLine } from '../../src/trace/reader';
import type { TraceRecord } from '../../src/trace/records';

/** A whole uncompressed trace. A torn last line is left out. */
export function readTrace(bytes: Uint8Array): TraceRecord[] {
  const records: TraceRecord[] = [];
  const lines = new LineSplitter((line, number) => {
    const record = readTraceLine(line, number);
    if (record) records.push(record);
  });
  lines.push(new TextDecoder().decode(bytes));
  return records;
}
