/** Offers `tokenscope mcp` to the editor's chat, which VS Code allows from 1.101 on. */
import * as vscode from 'vscode';
import type { Connection } from './connection/connection';
import { capturesRoot } from './settings';

/** What the oldest editor's types lack. */
interface WithMcp {
  lm?: {
    registerMcpServerDefinitionProvider?(
      id: string,
      provider: {
        onDidChangeMcpServerDefinitions: vscode.Event<unknown>;
        provideMcpServerDefinitions(): object[];
      },
    ): vscode.Disposable;
  };
  McpStdioServerDefinition?: new (
    label: string,
    command: string,
    args: string[],
    env: object,
  ) => { cwd?: vscode.Uri };
}

export function offerChatTools(
  context: vscode.ExtensionContext,
  connection: Connection,
): vscode.Disposable[] {
  const { lm, McpStdioServerDefinition: Definition } = vscode as unknown as WithMcp;
  if (!lm?.registerMcpServerDefinitionProvider || !Definition) return [];
  const changed = new vscode.EventEmitter<void>();
  let upstream = connection.proxy?.upstream;
  const provideMcpServerDefinitions = (): object[] => {
    const captures = capturesRoot(context.globalStorageUri.fsPath);
    const args = [context.asAbsolutePath('dist/cli.js'), 'mcp', '--captures', captures];
    if (upstream !== undefined) args.push('--upstream', upstream);
    const definition = new Definition('Tokenscope', process.execPath, args, { ELECTRON_RUN_AS_NODE: '1' });
    definition.cwd = vscode.workspace.workspaceFolders?.[0]?.uri;
    return [definition];
  };
  return [
    vscode.Disposable.from(changed),
    connection.onDidChange(() => {
      if (upstream === connection.proxy?.upstream) return;
      upstream = connection.proxy?.upstream;
      changed.fire();
    }),
    lm.registerMcpServerDefinitionProvider('tokenscope', {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions,
    }),
  ];
}
