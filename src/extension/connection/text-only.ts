/** Tells whether a recorded turn would have had tokens, had the proxy translated it. */
import { open } from 'node:fs/promises';
import { apiAt } from '../../apis/registry';
import { readTraceLine } from '../../trace/reader';

/** Reads no further than the request of another route, or the reply's start: the note comes before that. */
export async function isTextOnly(trace: string): Promise<boolean> {
  const file = await open(trace);
  try {
    for await (const line of file.readLines()) {
      const record = readTraceLine(line, 0);
      if (record?.type === 'request' && apiAt(record.path)?.toChat === undefined) return false;
      if (record?.type === 'note' && record.code === 'text-only') return true;
      if (record?.type === 'frame') return false;
    }
    return false;
  } finally {
    await file.close();
  }
}
