import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where the command line keeps what it is given no folder for. The editor looks there too. */
export function dataFolder(name: 'copies' | 'checks' | 'captures' | 'running' | 'recipes'): string {
  const data = process.env.XDG_DATA_HOME || process.env.LOCALAPPDATA || join(homedir(), '.local', 'share');
  return join(data, 'tokenscope', name);
}
