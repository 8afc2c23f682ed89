import { checkRecord } from './check-record';
import { parseJson } from '../base/json';
import { FORMAT_VERSION, type NoteRecord, type TraceRecord } from './records';

export function badLineNote(number: number, why: string): NoteRecord {
  return { type: 'note', code: 'bad-line', message: `Line ${number} was skipped: ${why}.` };
}

/** Gives nothing for a blank line or an unknown record, and a note for a damaged one. */
export function readTraceLine(line: string, number: number): TraceRecord | undefined {
  const record = checkRecord(parseJson(line));
  if (record === 'unknown') return undefined;
  if (record === 'invalid') return line.trim() ? badLineNote(number, 'it is not a whole record') : undefined;
  if (record.type === 'header' && record.version > FORMAT_VERSION) {
    throw new Error(
      `This trace has format version ${record.version}, and this release reads up to ${FORMAT_VERSION}. Update Tokenscope.`,
    );
  }
  return record;
}
