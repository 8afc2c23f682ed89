/** A fix as JSON, from a file or from a window. */
import { readFileSync } from 'node:fs';
import { getDotPath, safeParse } from 'valibot';
import { Failure, failureWhile } from '../base/failure';
import { asObject, parseJson } from '../base/json';
import { decodeText } from '../storage/decode-text';
import { type Fix, FIX_SCHEMA } from '../trace/fix';
import { checkSettable } from './set-fields';

export function checkedFix(value: unknown): Fix {
  if (asObject(value)?.format !== 'tokenscope-fix')
    throw new Failure('bad-input', 'It is not a fix, which is JSON with "format": "tokenscope-fix".');
  const { success, output: fix, issues } = safeParse(FIX_SCHEMA, value);
  if (!success) {
    const place = getDotPath(issues[0]) ?? 'the fix';
    const advice = 'If a later release wrote it, update Tokenscope.';
    throw new Failure('bad-input', `This release cannot read "${place}" in it. ${advice}`);
  }
  for (const spec of fix.hooks) if (spec.hook === 'set') checkSettable(spec.fields);
  return fix;
}

export function readFix(file: string): Fix {
  try {
    return checkedFix(parseJson(decodeText(readFileSync(file))));
  } catch (error) {
    throw failureWhile(`Cannot use the fix ${file}.`, error, 'disk');
  }
}
