/** Reading a message by its schema. Fields that the schema does not name are dropped. */
import * as v from 'valibot';
import { Failure } from './failure';

/** `undefined` where it does not fit. */
export function decode<T>(schema: v.GenericSchema<unknown, T>, value: unknown): T | undefined {
  const { success, output } = v.safeParse(schema, value);
  return success ? output : undefined;
}

/** For a message from another part of Tokenscope, where a misfit is a bug. */
export function decodeOrFail<T>(schema: v.GenericSchema<unknown, T>, value: unknown): T {
  const result = v.safeParse(schema, value);
  if (result.success) return result.output;
  const field = v.getDotPath(result.issues[0]) ?? 'type';
  throw new Failure('internal', `A message within Tokenscope has no valid "${field}".`);
}
