/** An agent runs what the model writes, and may turn to a hosted model. So it gets scratch folders and no network. */
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { type AgentId, commandLine, type Recipe } from '../../src/app/agent-recipes';
import { scratchDir } from '../support/files';
import { startProcess } from '../support/processes';
import { binFolder, PROGRAMS } from './programs';

export const PATIENCE_MS = 480_000;

/** For a mount namespace of its own. The folder is entered again, to leave the mount that is now read-only. */
const READ_ONLY_ELSEWHERE = `set -e
mounts=$(findmnt --list --noheadings --output TARGET --options rw)
for folder in "$HOME" "$TMPDIR" "$PWD"; do mount --bind "$folder" "$folder"; done
echo "$mounts" | grep -v '^/proc' | while read -r target; do mount -o remount,bind,ro "$target"; done
cd "$PWD"
`;

export type Sandbox = ReturnType<typeof sandboxFor>;

function save(file: string, text: string) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/** `confined`: it can write only in its scratch folders, since a real model makes up paths. */
export function sandboxFor(id: AgentId, { patienceMs = PATIENCE_MS, confined = false } = {}) {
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
    const [program, ...flags] = confined
      ? ['unshare', '--mount', '/bin/sh', '-c', READ_ONLY_ELSEWHERE + script]
      : ['/bin/sh', '-c', script];
    const shell = startProcess(program, [...flags, 'sh', ...args], { cwd: project, env });
    const timer = setTimeout(() => void shell.stop(), patienceMs);
    const code = await shell.closed;
    clearTimeout(timer);
    return { code, stdout: shell.stdout(), stderr: shell.stderr() };
  }

  return {
    project,
    run,
    saveInProject: (path: string, text: string) => save(join(project, path), text),
    follow(recipe: Recipe, args: string[]) {
      if (recipe.file) save(join(home, recipe.file.path), JSON.stringify(recipe.file.content));
      return run(commandLine(recipe, 'sh'), args);
    },
    /** Gives the file that holds the conversation. */
    async saveHistory(folder: string) {
      if (id === 'opencode') {
        const [session] = JSON.parse((await run('opencode session list --format json')).stdout);
        save(join(folder, 'export.json'), (await run('opencode export', [session.id])).stdout);
      } else cpSync(join(home, PROGRAMS[id].history), folder, { recursive: true });
      const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
      return join(
        folder,
        names.find((name) => /\.jsonl?$/.test(name))!,
      );
    },
  };
}
