/** Where each agent comes from, and what it needs beyond its recipe to do one task with nobody at the keyboard. */
import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder } from '../../scripts/programs/catalog';
import { type AgentId, AGENTS } from '../../src/app/agent-recipes';

export const TASK = 'Show me the state of this repository.';
/** What the scripted model writes. No such program exists, so running it does nothing. */
export const DOTTED_COMMAND = '.git status';
export const MEANT_COMMAND = 'git status';

export interface AgentProgram {
  npm: string;
  /** The executable's folder, from node_modules. */
  bin: string;
  /** The tool that runs a shell command, and its argument. */
  tool: string;
  argument: string;
  args: string[];
  env?: Record<string, string>;
  /** The folder in which it saves conversations, from its home folder. */
  history: string;
}

// No install script is run, so the two agents that need one come from their platform's package.
export const PROGRAMS: Record<AgentId, AgentProgram> = {
  'claude-code': {
    npm: `@anthropic-ai/claude-code-linux-${process.arch}`,
    bin: `@anthropic-ai/claude-code-linux-${process.arch}`,
    tool: 'Bash',
    argument: 'command',
    // The server cannot make a grammar of Workflow's `maxLength`, and then runs with none.
    args: [
      '-p',
      TASK,
      '--allowedTools',
      `Bash(${DOTTED_COMMAND})`,
      `Bash(${MEANT_COMMAND})`,
      '--disallowedTools',
      'Workflow',
    ],
    history: '.claude/projects',
  },
  codex: {
    npm: '@openai/codex',
    bin: '.bin',
    tool: 'exec_command',
    argument: 'cmd',
    args: ['-c', 'check_for_update_on_startup=false', 'exec', TASK],
    history: '.codex/sessions',
  },
  opencode: {
    npm: `opencode-linux-${process.arch}`,
    bin: `opencode-linux-${process.arch}/bin`,
    tool: 'bash',
    argument: 'command',
    args: ['run', TASK],
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    },
    history: '.local/share/opencode',
  },
  pi: {
    npm: '@mariozechner/pi-coding-agent',
    bin: '.bin',
    tool: 'bash',
    argument: 'command',
    args: ['-p', TASK],
    env: { PI_OFFLINE: '1' },
    history: '.pi/agent/sessions',
  },
  'qwen-code': {
    npm: '@qwen-code/qwen-code',
    bin: '.bin',
    tool: 'run_shell_command',
    argument: 'command',
    args: ['-p', TASK, '--allowed-tools', 'run_shell_command'],
    history: '.qwen/projects',
  },
};

function prefixOf(id: AgentId): string {
  return cacheFolder(process.env, join('agents', `${id}-${AGENTS[id].version}`));
}

export function binFolder(id: AgentId): string {
  return join(prefixOf(id), 'node_modules', PROGRAMS[id].bin);
}

export function install(id: AgentId): void {
  const done = join(prefixOf(id), 'installed');
  if (existsSync(done)) return;
  const spec = `${PROGRAMS[id].npm}@${AGENTS[id].version}`;
  console.log(`Installing ${spec} in ${prefixOf(id)}`);
  const flags = ['--prefix', prefixOf(id), '--ignore-scripts', '--no-audit', '--no-fund'];
  const { status } = spawnSync('npm', ['install', ...flags, spec], { stdio: 'inherit' });
  if (status !== 0) throw new Error(`Could not install ${spec}.`);
  writeFileSync(done, '');
}
