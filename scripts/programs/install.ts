import { spawnSync } from 'node:child_process';
import { basename } from 'node:path';
import { describeProgram, type Environment, type ProgramName } from './catalog';
import { findOnPath, locateProgram } from './locate';

type Command = [program: string, ...args: string[]];

function installCommands(name: ProgramName, env: Environment): Command[] {
  const { source } = describeProgram(name, env);
  if ('apt' in source) {
    return [
      ['apt-get', 'update'],
      ['apt-get', 'install', '-y', '--no-install-recommends', source.apt],
    ];
  }
  const manager = basename(findOnPath(['micromamba', 'mamba', 'conda'], env)[0] ?? 'micromamba');
  const { prefix, spec } = source.conda;
  return [[manager, 'create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec]];
}

function needsRoot([program]: Command): boolean {
  return program === 'apt-get' && process.getuid?.() !== 0;
}

function shellWord(word: string): string {
  return /^[\w./=:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** One sentence that tells a person how to get the program. */
export function installHint(name: ProgramName, env: Environment = process.env): string {
  const line = installCommands(name, env)
    .map((command) => (needsRoot(command) ? 'sudo ' : '') + command.map(shellWord).join(' '))
    .join(' && ');
  return `${name} is missing: set ${describeProgram(name, env).setting} to its path, or run: ${line}`;
}

/** The program's path, after installing it if need be; null where it cannot be had. Never asks for a password. */
export function provideProgram(name: ProgramName, env: Environment = process.env): string | null {
  const found = locateProgram(name, env);
  if (found) return found;
  for (const command of installCommands(name, env)) {
    const [program, ...args] = command;
    const [manager] = findOnPath([program], env);
    if (!manager || needsRoot(command)) return null;
    console.log(`Installing ${name}: ${command.map(shellWord).join(' ')}`);
    spawnSync(manager, args, { stdio: 'inherit', env: { DEBIAN_FRONTEND: 'noninteractive', ...env } });
  }
  return locateProgram(name, env);
}
