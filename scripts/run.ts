import { spawnSync } from 'node:child_process';
import { ROOT } from './paths';

/** Runs a program in the project's root, on this terminal. Gives its exit code, or null if it had none. */
export function run(program: string, args: string[], env = process.env): number | null {
  const options = { cwd: ROOT, env, stdio: 'inherit' } as const;
  // Windows starts a batch file only through its shell.
  const { status, error } = /\.(cmd|bat)$/i.test(program)
    ? spawnSync([program, ...args].map((word) => `"${word}"`).join(' '), { ...options, shell: true })
    : spawnSync(program, args, options);
  if (error) console.error(`Could not run ${program}: ${error.message}`);
  return status;
}

export function runNode(args: string[], env = process.env): number | null {
  return run(process.execPath, args, env);
}

/** Runs a script of package.json, and tells whether it succeeded. */
export function runScript(name: string): boolean {
  const npm = process.env.npm_execpath;
  const args = ['run', '--silent', name];
  return (npm?.endsWith('npm-cli.js') ? runNode([npm, ...args]) : run('npm', args)) === 0;
}
