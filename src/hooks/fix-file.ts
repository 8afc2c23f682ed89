/** A fix as JSON, from a file or from a window. */
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { getDotPath, safeParse } from 'valibot';
import writeFileAtomic from 'write-file-atomic';
import { Failure, failureWhile } from '../base/failure';
import { asObject, parseJson } from '../base/json';
import { decodeText } from '../storage/decode-text';
import { type Fix, FIX_SCHEMA } from '../trace/fix';
import { fieldsChangedBy } from '../view/fixes';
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
  checkSettable(fix.hooks.flatMap(fieldsChangedBy));
  return fix;
}

export function readFix(file: string): Fix {
  try {
    return checkedFix(parseJson(decodeText(readFileSync(file))));
  } catch (error) {
    throw failureWhile(`Cannot use the fix ${file}.`, error, 'disk');
  }
}

/** The fix that a file already holds. It throws for any other file, which must not be written over. */
export function earlierFix(file: string): Fix | undefined {
  return existsSync(file) ? readFix(file) : undefined;
}

export function checkSameModel(file: string, earlier: Fix | undefined, model: string | undefined): void {
  if (earlier?.model !== undefined && earlier.model !== model)
    throw new Failure('bad-input', `${file} holds a fix for another model, so it was left as it is.`);
}

/** A turn may have been recorded under the fix that the file holds, so the new hooks join those. */
export function saveFix(file: string, fix: Fix): Fix {
  const earlier = earlierFix(file);
  checkSameModel(file, earlier, fix.model);
  const kept = earlier?.hooks ?? [];
  const fresh = fix.hooks.filter((spec) => !kept.some((other) => isDeepStrictEqual(spec, other)));
  const whole = { ...(earlier ?? fix), hooks: [...kept, ...fresh] };
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileAtomic.sync(file, `${JSON.stringify(whole, null, 2)}\n`);
  } catch (error) {
    throw failureWhile(`Cannot write ${file}.`, error, 'disk');
  }
  return whole;
}
