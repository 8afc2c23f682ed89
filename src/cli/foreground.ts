/** Runs a command as if this process were not there: it has the terminal, gets the signals and gives the exit code. */
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import spawn from 'cross-spawn';
import { asObject } from '../base/json';

const SIGNALS: NodeJS.Signals[] =
  process.platform === 'win32'
    ? ['SIGINT', 'SIGBREAK']
    : ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'];
/** A terminal sends these to the command too, and many agents quit at a second Ctrl+C. */
const FROM_KEYS: NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGBREAK'];

export interface CommandExit {
  /** As a shell reports it. */
  code: number;
  /** Why the command did not start. */
  problem?: string;
}

export async function runInForeground(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): Promise<CommandExit> {
  const onTerminal = [0, 1, 2].some(isatty);
  const passOn = (signal: NodeJS.Signals): void => {
    if (!onTerminal || !FROM_KEYS.includes(signal)) child.kill(signal);
  };
  for (const signal of SIGNALS) process.on(signal, passOn);
  const child = spawn(program, args, { env, stdio: 'inherit' });
  try {
    return await new Promise<CommandExit>((resolve) => {
      child.on('exit', (code, signal) =>
        resolve({ code: code ?? 128 + (signal ? constants.signals[signal] : 0) }),
      );
      child.on('error', (error) =>
        resolve(
          asObject(error)?.code === 'ENOENT'
            ? { code: 127, problem: `There is no command "${program}". Install it, or give its path.` }
            : { code: 126, problem: `Cannot start "${program}": ${error.message}` },
        ),
      );
    });
  } finally {
    for (const signal of SIGNALS) process.off(signal, passOn);
  }
}
