import { readFileSync } from 'node:fs';
import { readTrace } from '../support/read-trace';

export function demoRecords() {
  return readTrace(readFileSync(new URL('../../media/demo/dot-prefix.tokens.jsonl', import.meta.url)));
}
