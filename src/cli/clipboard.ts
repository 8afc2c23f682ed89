import { spawnSync } from 'node:child_process';

const PROGRAMS: Readonly<Record<string, string[][]>> = {
  darwin: [['pbcopy']],
  win32: [['clip']],
  linux: [['wl-copy'], ['xclip', '-selection', 'clipboard'], ['xsel', '--clipboard', '--input']],
};

/** False where there is no clipboard, as over SSH. */
export function copyToClipboard(text: string): boolean {
  // `clip` reads the console's code page unless the text starts as UTF-16 does.
  const input = process.platform === 'win32' ? Buffer.from(`\uFEFF${text}`, 'utf16le') : text;
  return (PROGRAMS[process.platform] ?? []).some(
    ([program = '', ...args]) =>
      spawnSync(program, args, { input, stdio: ['pipe', 'ignore', 'ignore'], timeout: 2000 }).status === 0,
  );
}
