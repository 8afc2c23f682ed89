import { describe, it } from 'vitest';
import { isCi, type ProgramName } from '../../scripts/programs/catalog';
import { installHint } from '../../scripts/programs/install';
import { locateProgram } from '../../scripts/programs/locate';

export type { ProgramName };

const located = new Map<ProgramName, string | null>();

function locate(name: ProgramName): string | null {
  if (!located.has(name)) located.set(name, locateProgram(name));
  return located.get(name) ?? null;
}

export function programPath(name: ProgramName): string {
  const path = locate(name);
  if (!path) throw new Error(installHint(name));
  return path;
}

/** A suite that needs outside programs. Without them it is skipped, with the command that installs them; in CI it fails. */
export function describeWith(programs: ProgramName[], title: string, body: () => void): void {
  const hints = programs.filter((name) => !locate(name)).map((name) => installHint(name));
  if (hints.length === 0) {
    describe(title, body);
  } else if (isCi()) {
    it(title, () => {
      throw new Error(hints.join('\n'));
    });
  } else {
    process.stderr.write(`Skipped "${title}". ${hints.join('\n')}\n`);
    describe.skip(title, body);
  }
}
