import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where a result goes when its turn is not a trace that can be added to. */
export function copiesFolder(): string {
  const data = process.env.XDG_DATA_HOME || process.env.LOCALAPPDATA || join(homedir(), '.local', 'share');
  return join(data, 'tokenscope', 'copies');
}
