/** An agent runs what the model writes, and may turn to a hosted model. So it gets scratch folders and no network. */
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import type { AgentId } from '../../src/app/agent-recipes';
import { scratchDir } from '../support/files';
import { startProcess } from '../support/processes';
import { binFolder, PROGRAMS } from './programs';

const PATIENCE_MS = 480_000;

export type Sandbox = ReturnType<typeof sandboxFor>;

export function sandboxFor(id: AgentId) {
  if (Object.keys(networkInterfaces()).join() !== 'lo') {
    throw new Error('Agents must have no network. Run "npm run test:agents", which sees to that.');
  }
  const [home, project] = [scratchDir(), scratchDir()];
  const PATH = [binFolder(id), dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter);
  const env = { HOME: home, TMPDIR: scratchDir(), PATH, ...PROGRAMS[id].env };
  execFileSync('git', ['init', '-q'], { cwd: project, env });

  return {
    home,
    saveAtHome(path: string, text: string) {
      mkdirSync(dirname(join(home, path)), { recursive: true });
      writeFileSync(join(home, path), text);
    },
    /** Gives a line to the shell, as a user would paste it, with `args` after it. */
    async run(line: string, args: string[] = []) {
      const script = `${line} "$@" </dev/null`;
      const shell = startProcess('/bin/sh', ['-c', script, 'sh', ...args], { cwd: project, env });
      const timer = setTimeout(() => void shell.stop(), PATIENCE_MS);
      const code = await shell.closed;
      clearTimeout(timer);
      return { code, stdout: shell.stdout(), stderr: shell.stderr() };
    },
  };
}
