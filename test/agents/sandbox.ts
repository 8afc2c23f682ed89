/** An agent runs what the model writes, and may turn to a hosted model. So it gets scratch folders and no network. */
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { type AgentId, commandLine, type Recipe } from '../../src/app/agent-recipes';
import { scratchDir } from '../support/files';
import { startProcess } from '../support/processes';
import { binFolder, PROGRAMS } from './programs';

const PATIENCE_MS = 480_000;

export type Sandbox = ReturnType<typeof sandboxFor>;

function save(file: string, text: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

export function sandboxFor(id: AgentId) {
  if (Object.keys(networkInterfaces()).join() !== 'lo') {
    throw new Error('Agents must have no network. Run "npm run test:agents", which sees to that.');
  }
  const [home, project] = [scratchDir(), scratchDir()];
  const PATH = [binFolder(id), dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter);
  const env = { HOME: home, TMPDIR: scratchDir(), PATH, ...PROGRAMS[id].env };
  execFileSync('git', ['init', '-q'], { cwd: project, env });

  /** Gives a line to the shell, as a user would paste it, with `args` after it. */
  async function run(line: string, args: string[] = []) {
    const script = `${line} "$@" </dev/null`;
    const shell = startProcess('/bin/sh', ['-c', script, 'sh', ...args], { cwd: project, env });
    const timer = setTimeout(() => void shell.stop(), PATIENCE_MS);
    const code = await shell.closed;
    clearTimeout(timer);
    return { code, stdout: shell.stdout(), stderr: shell.stderr() };
  }

  return {
    project,
    saveInProject: (path: string, text: string) => save(join(project, path), text),
    follow(recipe: Recipe, args: string[]) {
      if (recipe.file) save(join(home, recipe.file.path), JSON.stringify(recipe.file.content));
      return run(commandLine(recipe, 'sh'), args);
    },
    async saveHistory(folder: string) {
      if (id !== 'opencode') return cpSync(join(home, PROGRAMS[id].history), folder, { recursive: true });
      const [session] = JSON.parse((await run('opencode session list --format json')).stdout);
      save(join(folder, 'export.json'), (await run('opencode export', [session.id])).stdout);
    },
  };
}
