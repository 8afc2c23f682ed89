import { safeParse } from 'valibot';
import { Failure } from '../base/failure';
import { asObject, asString, parseJson } from '../base/json';
import { FORMAT_VERSION, type NoteRecord, type TraceRecord } from './records';
import { RECORD_SCHEMAS } from './schemas';

const SCHEMA_OF_TYPE = new Map<string, (typeof RECORD_SCHEMAS)[number]>(
  RECORD_SCHEMAS.map((schema) => [schema.entries.type.literal, schema]),
);

export function badLineNote(number: number, why: string): NoteRecord {
  return { type: 'note', code: 'bad-line', message: `Line ${number} was skipped: ${why}.` };
}

/** Gives nothing for a blank line or a record of a later release, and a note for a damaged one. */
export function readTraceLine(line: string, number: number): TraceRecord | undefined {
  const value = parseJson(line);
  const type = asString(asObject(value)?.type);
  if (type === undefined) return line.trim() ? badLineNote(number, 'it is not a whole record') : undefined;
  const schema = SCHEMA_OF_TYPE.get(type);
  if (schema === undefined) return undefined;
  const { success, output: record } = safeParse(schema, value);
  if (!success) return badLineNote(number, 'it is not a whole record');
  if (record.type === 'header' && record.version > FORMAT_VERSION) {
    throw new Failure(
      'bad-input',
      `This trace has format version ${record.version}, and this release reads up to ${FORMAT_VERSION}. Update Tokenscope.`,
    );
  }
  return record;
}
