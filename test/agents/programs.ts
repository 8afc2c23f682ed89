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
  /** An npm package, or with `from` one of PyPI. */
  package: string;
  from?: 'pypi';
  /** The executable's folder, from where it is installed. */
  bin: string;
  /** The tool that runs a shell command, and its argument. */
  tool: string;
  argument: string;
  /** The argument is a list of commands. */
  takesList?: boolean;
  args: string[];
  /** Its prompt names its tools, and they would seem missing from a shortened one. */
  wholePrompts?: boolean;
  /** It needs a newer Node than the project does. */
  node?: string;
  env?: Record<string, string>;
  /** The folder in which it saves conversations, from its home folder, where Tokenscope reads them. */
  history?: string;
}

// No install script is run, so the agents that need one come from their platform's package.
export const PROGRAMS: Record<AgentId, AgentProgram> = {
  'claude-code': {
    package: `@anthropic-ai/claude-code-linux-${process.arch}`,
    bin: `node_modules/@anthropic-ai/claude-code-linux-${process.arch}`,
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
  cline: {
    package: `@cline/cli-linux-${process.arch}`,
    bin: `node_modules/@cline/cli-linux-${process.arch}/bin`,
    tool: 'run_commands',
    argument: 'commands',
    takesList: true,
    args: ['--auto-approve', 'true', '--act', TASK],
    env: { CLINE_NO_AUTO_UPDATE: '1', CLINE_TELEMETRY_DISABLED: '1' },
  },
  codex: {
    package: '@openai/codex',
    bin: 'node_modules/.bin',
    tool: 'exec_command',
    argument: 'cmd',
    args: ['-c', 'check_for_update_on_startup=false', 'exec', TASK],
    history: '.codex/sessions',
  },
  hermes: {
    package: 'hermes-agent',
    from: 'pypi',
    bin: 'bin',
    tool: 'terminal',
    argument: 'command',
    args: ['--oneshot', TASK],
  },
  kilo: {
    package: `@kilocode/cli-linux-${process.arch}`,
    bin: `node_modules/@kilocode/cli-linux-${process.arch}/bin`,
    tool: 'bash',
    argument: 'command',
    args: ['run', '--auto', TASK],
    env: {
      KILO_DISABLE_AUTOUPDATE: '1',
      KILO_DISABLE_MODELS_FETCH: '1',
      KILO_DISABLE_LSP_DOWNLOAD: '1',
      KILO_DISABLE_DEFAULT_PLUGINS: '1',
    },
  },
  openclaw: {
    package: 'openclaw',
    bin: 'node_modules/.bin',
    node: '24.16',
    wholePrompts: true,
    tool: 'exec',
    argument: 'command',
    args: ['agent', 'exec', TASK],
  },
  opencode: {
    package: `opencode-linux-${process.arch}`,
    bin: `node_modules/opencode-linux-${process.arch}/bin`,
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
    package: '@mariozechner/pi-coding-agent',
    bin: 'node_modules/.bin',
    tool: 'bash',
    argument: 'command',
    args: ['-p', TASK],
    env: { PI_OFFLINE: '1' },
    history: '.pi/agent/sessions',
  },
  'qwen-code': {
    package: '@qwen-code/qwen-code',
    bin: 'node_modules/.bin',
    tool: 'run_shell_command',
    argument: 'command',
    args: ['-p', TASK, '--allowed-tools', 'run_shell_command'],
    history: '.qwen/projects',
  },
};

function prefixOf(id: AgentId): string {
  return cacheFolder(process.env, join('agents', `${id}-${AGENTS[id].version}`));
}

const nodePrefix = (version: string): string => cacheFolder(process.env, join('agents', `node-${version}`));

/** The folders that it needs first on PATH. */
export function binFolders(id: AgentId): string[] {
  const { bin, node } = PROGRAMS[id];
  return [join(prefixOf(id), bin), ...(node ? [join(nodePrefix(node), 'bin')] : [])];
}

/** The values of its shell tool for one command. */
export function shellValues({ argument, takesList }: AgentProgram, command: string) {
  return { [argument]: takesList ? [command] : command };
}

function installSteps(id: AgentId): string[][] {
  const { package: name, from, node } = PROGRAMS[id];
  const [prefix, { version }] = [prefixOf(id), AGENTS[id]];
  if (from === 'pypi')
    return [
      ['python3', '-m', 'venv', prefix],
      [join(prefix, 'bin', 'pip'), 'install', `${name}==${version}`],
    ];
  return [
    [
      'npm',
      'install',
      '--prefix',
      prefix,
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      `${name}@${version}`,
    ],
    ...(node
      ? [['micromamba', 'create', '-y', '-p', nodePrefix(node), '-c', 'conda-forge', `nodejs=${node}`]]
      : []),
  ];
}

export function install(id: AgentId): void {
  const done = join(prefixOf(id), 'installed');
  if (existsSync(done)) return;
  console.log(`Installing ${AGENTS[id].name} in ${prefixOf(id)}`);
  for (const [program, ...args] of installSteps(id)) {
    if (spawnSync(program!, args, { stdio: 'inherit' }).status !== 0)
      throw new Error(`Could not install ${AGENTS[id].name}: ${program} failed, or is missing.`);
  }
  writeFileSync(done, '');
}
