/** The user's regular expressions see text as the user does: unescaped, and line by line. */
import { errorMessage, Failure } from '../../base/failure';
import { parseJson } from '../../base/json';
import { quote } from '../../base/quote';
import { firstWhere } from '../../turn/column';
import { unescaped, withoutPercents } from './escapes';
import type { Secret } from './secret';

/** By their source. */
export type UserPatterns = ReadonlyMap<string, RegExp>;

const STRING = /"([^"\\\n]*(?:\\.[^"\\\n]*)*)(?:"(\s*:)?)?/g;
const MAX_DEPTH = 4;

function compile(source: string): RegExp {
  try {
    return new RegExp(source, 'gm');
  } catch (error) {
    const message = `The redaction pattern ${quote(source)} is not valid. ${errorMessage(error)}`;
    throw new Failure('bad-input', message, { cause: error });
  }
}

export function compilePatterns(sources: readonly string[]): UserPatterns {
  return new Map(sources.map((source) => [source, compile(source)]));
}

export function* byUserPatterns(text: string, patterns: UserPatterns, depth = 0): Generator<Secret> {
  if (patterns.size === 0) return;
  const strings = depth < MAX_DEPTH ? [...text.matchAll(STRING)] : [];
  const isJson = /^\s*[[{]/.test(text) && parseJson(text) !== undefined;

  /** Such a match is left to the decoded string, where it ends with its line. */
  function overruns(start: number, found: string): boolean {
    const end = start + found.length;
    if (isJson && (start === 0 || end === text.length)) return true;
    const string = strings[firstWhere(strings.length, (at) => (strings[at]?.index ?? 0) >= start) - 1];
    const stringEnd = string ? string.index + string[0].length : 0;
    const startsInValue = start < stringEnd && string?.[2] === undefined;
    return startsInValue ? end >= stringEnd || found.includes('\\n') : /":\s*"[^"]*\\n/.test(found);
  }

  for (const [pattern, form] of patterns) {
    for (const { 0: found, index } of text.matchAll(form))
      if (!overruns(index, found)) yield { kind: 'custom', text: found, pattern };
  }
  for (const [, inner = ''] of strings) yield* byUserPatterns(unescaped(inner), patterns, depth + 1);
  const decoded = depth === 0 ? withoutPercents(text) : text;
  if (decoded !== text) yield* byUserPatterns(decoded, patterns, depth + 1);
}
