/** The command "Start Agent…": `tokenscope run` in a new terminal. */
import { mkdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import * as vscode from 'vscode';
import writeFileAtomic from 'write-file-atomic';
import { commandLine, LOCAL_SHELL } from '../../app/command-line';
import { isPlainName } from '../../app/recipe-commands';
import { Failure } from '../../base/failure';
import { quote } from '../../base/quote';
import type { Connection } from '../connection/connection';
import { pickModel, type Servers } from '../connection/servers';
import { guardMode } from '../settings';
import { pickAgent } from './pick-agent';

const ANOTHER = {
  label: 'Another command',
  description: 'gets the usual OpenAI, Anthropic and Ollama variables',
};
const LAST_COMMAND = 'lastAgentCommand';
const IS_WINDOWS = LOCAL_SHELL === 'powershell';

/** The user may have neither Node nor the command line, so the terminal gets a `tokenscope` that runs the extension's. */
async function writeLauncher(context: vscode.ExtensionContext): Promise<{ folder: string; file: string }> {
  const folder = join(context.globalStorageUri.fsPath, 'bin');
  const file = join(folder, IS_WINDOWS ? 'tokenscope.cmd' : 'tokenscope');
  const command = [process.execPath, context.asAbsolutePath('dist/cli.js')];
  const script = IS_WINDOWS
    ? `@setlocal\r\n@set ELECTRON_RUN_AS_NODE=1\r\n@${command.map((path) => `"${path}"`).join(' ')} %*\r\n`
    : `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${commandLine({ command })} "$@"\n`;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFileAtomic(file, script, { mode: 0o700 });
  return { folder, file };
}

/** It is the user's own shell text. */
async function askCommand(memory: vscode.Memento): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title: 'The command that starts your agent',
    placeHolder: 'python agent.py',
    value: memory.get(LAST_COMMAND, ''),
    ignoreFocusOut: true,
  });
  const command = typed?.trim() || undefined;
  if (command !== undefined) await memory.update(LAST_COMMAND, command);
  return command;
}

export async function startAgent(
  context: vscode.ExtensionContext,
  connection: Connection,
  servers: Servers,
): Promise<void> {
  const url =
    (await connection.find())?.upstream ?? (await servers.askAddress("The address of the agent's server"));
  if (url === undefined) return;
  const { upstream, probe } = await servers.reach(url);
  const picked = await pickAgent(context.globalState, 'Starts it in a terminal, through Tokenscope', [
    ANOTHER,
  ]);
  const command = picked && (picked.agent?.programs[0] ?? (await askCommand(context.workspaceState)));
  if (command === undefined) return;

  const flags = ['--upstream', url, ...(await connection.recordingFlags(url))];
  if (guardMode() !== 'off') flags.push('--guard');
  if (probe.models.length > 1) {
    const model = await pickModel(probe.models, 'Pick the model for the agent');
    if (model === undefined) return;
    // It is typed into a terminal, where quotes do not disarm a control character.
    if (!isPlainName(model))
      throw new Failure('bad-input', `The name ${quote(model, 200)} is not safe to type into a terminal.`);
    flags.push('--model', model);
  }
  flags.push('--out', await connection.newCapture(url));

  const launcher = await writeLauncher(context);
  const terminal = vscode.window.createTerminal({
    name: picked?.agent?.name ?? 'Agent',
    shellPath: IS_WINDOWS ? 'powershell.exe' : undefined,
    // The closing lines name `tokenscope`, and the key stays out of the shell's history.
    env: { PATH: [launcher.folder, process.env.PATH].join(delimiter), LLAMA_API_KEY: upstream.apiKey },
  });
  terminal.show();
  // By its path, since a shell's profile may set PATH anew.
  terminal.sendText(`${commandLine({ command: [launcher.file, 'run', ...flags, '--'] })} ${command}`);
}
