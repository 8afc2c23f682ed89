import { Failure } from '../../base/failure';
import { FileTail } from './file-tail';
import { Unpacker } from './unpack';

/** A file's bytes as they were recorded, whether it is plain, gzipped or compacted. */
export function readWholeTrace(file: string, maxBytes: number): Buffer {
  const pieces: Buffer[] = [];
  let length = 0;
  const unpacker = new Unpacker((bytes) => {
    length += bytes.length;
    if (length > maxBytes) throw new Failure('over-limit', `It holds over ${maxBytes / 2 ** 20} MB.`);
    pieces.push(Buffer.from(bytes));
  }, file);
  new FileTail(file, (bytes) => unpacker.push(bytes)).read();
  if (!unpacker.end()) throw new Failure('bad-input', 'The compressed file is cut short.');
  return Buffer.concat(pieces);
}
