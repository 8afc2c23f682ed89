/** Tells whether a recorded turn would have had tokens, had the proxy translated it. */
import { open } from 'node:fs/promises';
import { apiAt } from '../../apis/registry';
import { asObject, parseJson } from '../../base/json';
import { whyNotTranslated } from '../../hooks/translate';
import { readTraceLine } from '../../trace/reader';
import type { ServerRecord } from '../../trace/records';

interface Asked {
  path: string;
  body: string;
}

function canTranslate({ path, body }: Asked, server: ServerRecord): boolean {
  const [api, request] = [apiAt(path), asObject(parseJson(body))];
  if (api === undefined || request === undefined) return false;
  return whyNotTranslated(api, request, server, false) === undefined;
}

/** Reads no further than the request of another route, or the reply's start: the note comes before that. */
export async function needsTranslation(trace: string): Promise<boolean> {
  const file = await open(trace);
  let asked: Asked | undefined;
  let server: ServerRecord | undefined;
  try {
    for await (const line of file.readLines()) {
      const record = readTraceLine(line, 0);
      if (record?.type === 'frame') break;
      if (record?.type === 'request' && apiAt(record.path)?.toChat === undefined) break;
      if (record?.type === 'request') asked = record;
      if (record?.type === 'server') server = record;
      if (record?.type === 'note' && record.code === 'text-only' && asked && server)
        return canTranslate(asked, server);
    }
    return false;
  } finally {
    await file.close();
  }
}
