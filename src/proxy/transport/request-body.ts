import type { IncomingMessage } from 'node:http';
import { compression, excess, MAX_REQUEST_BYTES, tooLarge } from '../../backends/limits';

export interface RequestBody {
  /** With a `problem`, more may be waiting in the request. */
  bytes: Buffer;
  /** Why it cannot be recorded. */
  problem?: string;
}

/** Reads no further than the limit. Gives nothing if the agent hangs up first. */
export function readBody(request: IncomingMessage): Promise<RequestBody | undefined> {
  const overLimit = tooLarge(MAX_REQUEST_BYTES);
  const declared = Number(request.headers['content-length']);
  const known = declared > MAX_REQUEST_BYTES ? overLimit : compression(request.headers);
  if (known !== undefined) return Promise.resolve({ bytes: Buffer.alloc(0), problem: known });

  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const finish = (problem?: string): void => {
      request.off('data', collect).off('end', finish);
      const bytes = Buffer.concat(chunks.splice(0));
      resolve({ bytes, problem: problem ?? excess(bytes) });
    };
    const collect = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= MAX_REQUEST_BYTES) return;
      request.pause();
      finish(overLimit);
    };
    request.on('data', collect).on('end', finish);
    request.on('close', () => resolve(undefined));
  });
}
