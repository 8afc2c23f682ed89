import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { failureWhile } from '../base/failure';
import { decodeText } from '../storage/decode-text';

/** `-` is standard input. */
export function readRequestFile(path: string): Promise<string> {
  return (path === '-' ? buffer(process.stdin) : readFile(path)).then(decodeText, (error: unknown) => {
    throw failureWhile(`Cannot read the request ${path}:`, error, 'disk');
  });
}
