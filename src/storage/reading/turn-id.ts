import { basename } from 'node:path';
import { TRACE_SUFFIX } from '../../trace/records';
import type { TurnId } from '../../view/turn-source';

/**
 * The file's name and, past its first turn, the turn's number in it. So a recorded turn has the same ID
 * alone and in its capture, plain and compressed.
 */
export function turnId(file: string, position = 0): TurnId {
  const plain = basename(file).replace(/\.gz$/, '');
  const name = plain.endsWith(TRACE_SUFFIX) ? plain.slice(0, -TRACE_SUFFIX.length) : plain;
  return position === 0 ? name : `${name}#${position + 1}`;
}
