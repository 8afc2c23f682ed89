/** What the editor does for each action of a timeline. */
import { once } from 'node:events';
import { join, posix } from 'node:path';
import * as vscode from 'vscode';
import type { Upstream } from '../../backends/client';
import {
  asksServer,
  type Action,
  type ActionName,
  type ActionOf,
  type ServerAction,
} from '../../view/actions';
import type { Connection } from '../connection/connection';
import type { Servers } from '../connection/servers';
import { notify } from '../notify';
import type { ExperimentCall } from '../../app/experiments/list';
import type { Target } from '../../app/writable-trace';
import { Failure } from '../../base/failure';
import { TaskBoard } from './task-board';
import { runJob } from '../../app/threads';
import { turnId } from '../../storage/reading/turn-id';
import { currentPath } from '../../storage/captures/names';

export interface ActionSetup {
  connection: Connection;
  servers: Servers;
  /** Asks for a server, and leaves the timeline in front. */
  connect(): Promise<void>;
  openFile(uri: vscode.Uri): Promise<void>;
  exportReport(target: Target, finding: string | undefined): Promise<void>;
}

type EditorActionName = Exclude<ActionName, ServerAction['name']>;
type Handlers = {
  [Name in EditorActionName]: (action: ActionOf<Name>, target: Target) => Promise<void> | void;
};

const MAX_MEGABYTES = 16;

/** The text of a grammar that the user picks; `undefined` if none is picked. */
async function pickGrammar(): Promise<string | undefined> {
  const chosen = await vscode.window.showOpenDialog({
    title: 'Attach a grammar',
    openLabel: 'Attach',
    defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
    filters: { 'GBNF grammars': ['gbnf'], 'All files': ['*'] },
  });
  const uri = chosen?.[0];
  if (uri === undefined) return undefined;
  const name = posix.basename(uri.path);
  if ((await vscode.workspace.fs.stat(uri)).size > MAX_MEGABYTES * 2 ** 20) {
    throw new Failure('over-limit', `${name} is over ${MAX_MEGABYTES} MB, which is too large for a grammar.`);
  }
  const bytes = await vscode.workspace.fs.readFile(uri);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    throw new Failure('bad-input', `${name} is not UTF-8 text, so it is not a grammar.`, { cause: error });
  }
}

async function runOnTurn(command: string, { file, turn }: Target): Promise<void> {
  await vscode.commands.executeCommand(command, { path: currentPath(file), turn: turnId(file, turn) });
}

export class TurnActions implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  readonly board = new TaskBoard(() => this.changed.fire());
  private readonly agentRequests: vscode.Disposable;

  /** For each action that does not ask the server. */
  private readonly handlers: Handlers = {
    attachGrammar: async ({ name }, target) => {
      const gbnf = await pickGrammar();
      if (gbnf !== undefined) await this.experiment({ name, gbnf }, target);
    },
    compare: (_action, target) => runOnTurn('tokenscope.compare', target),
    runElsewhere: (_action, target) => runOnTurn('tokenscope.runOnAnotherServer', target),
    exportReport: ({ finding }, target) => this.setup.exportReport(target, finding),
    endTask: (_action, target) => this.board.end(target),
  };

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly setup: ActionSetup,
  ) {
    this.agentRequests = setup.connection.onAgentRequest(() => this.board.giveWay());
  }

  async perform(action: Action, target: Target): Promise<void> {
    await (asksServer(action) ? this.askServer(action, target) : this.handle(action.name, action, target));
  }

  /** For a turn that Tokenscope itself has just sent to that server. */
  recoverSent(file: string, upstream: Upstream): Promise<void> {
    return this.experiment({ name: 'recover', ifNeeded: true }, { file, turn: 0 }, () => upstream);
  }

  dispose(): void {
    this.agentRequests.dispose();
    this.board.dispose();
    this.changed.dispose();
  }

  private handle<Name extends EditorActionName>(
    name: Name,
    action: ActionOf<Name>,
    target: Target,
  ): Promise<void> | void {
    const handler: Handlers[Name] = this.handlers[name];
    return handler(action, target);
  }

  /** Only the user names the server, by connecting or by sending. A transcript, which anyone may have written, never does. */
  private async askServer(action: ServerAction, target: Target): Promise<void> {
    const { connection, servers } = this.setup;
    const url = (await connection.find())?.upstream ?? servers.sentTo(target.file);
    if (url !== undefined) {
      await this.experiment(action, target, async () => (await servers.reach(url)).upstream);
      return;
    }
    notify('info', 'This asks the model again. Connect to a llama-server that runs the model of this turn.', {
      Connect: async () => {
        await this.setup.connect();
        if (connection.proxy !== null) await this.askServer(action, target);
      },
    });
  }

  private async experiment(
    call: ExperimentCall,
    target: Target,
    reach?: () => Upstream | Promise<Upstream>,
  ): Promise<void> {
    const { context } = this;
    const folders = {
      bundled: context.asAbsolutePath('media'),
      copies: join(context.globalStorageUri.fsPath, 'copies'),
    };
    const result = await this.board.run(target, call.name, async (control) => {
      // Cancel must not wait for a server that is slow to answer the first question.
      const cancelled = once(control.signal, 'abort').then(() => null);
      const upstream = await Promise.race([reach?.(), cancelled]);
      if (upstream === null) throw new Failure('not-possible', 'The task was cancelled.');
      return runJob('runExperiment', { call, target, folders, upstream }, control);
    });
    if (result === null || result.file === target.file) return;
    await this.setup.openFile(vscode.Uri.file(result.file));
    notify('info', 'The result is in a copy of the turn, which is now open. The original is unchanged.');
  }
}
