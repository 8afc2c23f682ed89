/** An agent runs what the model writes, and may turn to a hosted model. So it gets scratch folders and no network. */
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { CLI } from '../../scripts/paths';
import { type Agent, type AgentId, AGENTS } from '../../src/app/agent-recipes';
import { commandLine } from '../../src/app/command-line';
import { recipeCommand, saveRecipeFile } from '../../src/app/recipe-commands';
import { buildCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startProcess } from '../support/processes';
import { binFolders, PROGRAMS } from './programs';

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
  const agent: Agent = AGENTS[id];
  const [home, project] = [scratchDir(), scratchDir()];
  const PATH = [...binFolders(id), dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter);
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
    home,
    project,
    run,
    saveInProject: (path: string, text: string) => save(join(project, path), text),
    saveInHome: (path: string, text: string) => save(join(home, path), text),
    /** Starts it with `tokenscope run`. `flags` are those of `run`. */
    async start(upstream: string, out: string, flags: string[], args = PROGRAMS[id].args) {
      await buildCli();
      const tokenscope = [process.execPath, CLI, 'run', '--upstream', upstream, '--out', out, ...flags];
      return run(commandLine({ command: [...tokenscope, '--', agent.programs[0]] }), args);
    },
    /** Pastes its recipe, for a proxy or a server that is running. */
    follow(proxy: string, model: string, args: string[]) {
      const recipe = agent.recipe({ proxy, model, apiKey: 'none', folder: scratchDir() });
      saveRecipeFile(recipe);
      return run(recipeCommand({ ...agent, chat: [] }, recipe), args);
    },
    /** Gives the file that holds the conversation. */
    async saveHistory(folder: string) {
      if (id === 'opencode') {
        const [session] = JSON.parse((await run('opencode session list --format json')).stdout);
        save(join(folder, 'export.json'), (await run('opencode export', [session.id])).stdout);
      } else cpSync(join(home, PROGRAMS[id].history!), folder, { recursive: true });
      const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
      return join(
        folder,
        names.find((name) => /\.jsonl?$/.test(name))!,
      );
    },
  };
}
