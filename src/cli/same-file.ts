import { statSync } from 'node:fs';

/** Also through a link, or another spelling of the path. */
export function checkNotInput(out: string, input: string): void {
  const [target, source] = [out, input].map((path) =>
    statSync(path, { throwIfNoEntry: false, bigint: true }),
  );
  if (target?.isFile() && target.ino === source?.ino && target.dev === source.dev)
    throw new Error('--out names the input, which would be lost.');
}
