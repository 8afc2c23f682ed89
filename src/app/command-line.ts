/** A command as a user pastes it into a shell. */

type Shell = 'sh' | 'powershell';

export const LOCAL_SHELL: Shell = process.platform === 'win32' ? 'powershell' : 'sh';

export interface ShellCommand {
  env?: Record<string, string>;
  command: string[];
}

function shWord(word: string): string {
  return /^[\w@+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

function powerShellString(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** One line. More arguments may follow it. */
export function commandLine({ env = {}, command }: ShellCommand, shell = LOCAL_SHELL): string {
  const variables = Object.entries(env);
  if (shell === 'sh') {
    return [...variables.map(([name, value]) => `${name}=${shWord(value)}`), ...command.map(shWord)].join(
      ' ',
    );
  }
  const words = command.map((word) => (/^-*[a-z][a-z-]*$/.test(word) ? word : powerShellString(word)));
  // Without `&`, a quoted program is only a string.
  const call = words[0]?.startsWith("'") ? ['&', ...words] : words;
  return [
    ...variables.map(([name, value]) => `$env:${name}=${powerShellString(value)}`),
    call.join(' '),
  ].join('; ');
}
