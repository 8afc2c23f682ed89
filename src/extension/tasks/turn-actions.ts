/** What the editor does for each action of a timeline. */
import { once } from 'node:events';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Upstream } from '../../backends/client';
import type { Action, ActionName, ActionOf } from '../../view/actions';
import type { Connection } from '../connection/connection';
import type { Servers } from '../connection/servers';
import { notify } from '../notify';
import { pickGrammar } from './grammar-file';
import type { Job, Target } from './protocol';
import { TaskBoard } from './task-board';
import { runInThread } from './task-thread';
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

type Handlers = { [Name in ActionName]: (action: ActionOf<Name>, target: Target) => Promise<void> | void };
type Question = ActionOf<'recover' | 'prove' | 'branch'>;

async function runCommand(command: string, { file, turn }: Target): Promise<void> {
  await vscode.commands.executeCommand(command, { path: currentPath(file), turn: turnId(file, turn) });
}

export class TurnActions implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  readonly board = new TaskBoard(() => this.changed.fire());
  private readonly agentRequests: vscode.Disposable;

  /** A new action is one more entry here. */
  private readonly handlers: Handlers = {
    recover: (action, target) => this.askServer(action, target),
    prove: (action, target) => this.askServer(action, target),
    branch: (action, target) => this.askServer(action, target),
    attachGrammar: async ({ name }, target) => {
      const gbnf = await pickGrammar();
      if (gbnf !== undefined) await this.runJob(name, target, () => ({ name, gbnf }));
    },
    compare: (_action, target) => runCommand('tokenscope.compare', target),
    runElsewhere: (_action, target) => runCommand('tokenscope.runOnAnotherServer', target),
    exportReport: ({ finding }, target) => this.setup.exportReport(target, finding),
    endTask: (_action, target) => this.board.end(target),
  };
  readonly names = Object.keys(this.handlers) as ActionName[];

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly setup: ActionSetup,
  ) {
    this.agentRequests = setup.connection.onAgentRequest(() => this.board.giveWay());
  }

  async perform<Name extends Action['name']>(
    action: ActionOf<Name> & { name: Name },
    target: Target,
  ): Promise<void> {
    const handler: Handlers[Name] = this.handlers[action.name];
    await handler(action, target);
  }

  /** For a turn that Tokenscope itself has just sent to that server. */
  recoverSent(file: string, upstream: Upstream): Promise<void> {
    return this.runJob('recover', { file, turn: 0 }, () => ({ name: 'recover', upstream, ifNeeded: true }));
  }

  dispose(): void {
    this.agentRequests.dispose();
    this.board.dispose();
    this.changed.dispose();
  }

  /** Only the connection names the server. A transcript, which anyone may have written, never does. */
  private async askServer(action: Question, target: Target): Promise<void> {
    const { connection, servers } = this.setup;
    const proxy = await connection.find();
    if (proxy !== null) {
      await this.runJob(action.name, target, async () => {
        const { upstream } = await servers.reach(proxy.upstream);
        return { ...action, upstream };
      });
      return;
    }
    notify('info', 'This asks the model again. Connect to a llama-server that runs the model of this turn.', {
      Connect: async () => {
        await this.setup.connect();
        if (connection.proxy !== null) await this.askServer(action, target);
      },
    });
  }

  private async runJob(name: ActionName, target: Target, prepare: () => Job | Promise<Job>): Promise<void> {
    const { context } = this;
    const script = context.asAbsolutePath('dist/worker.js');
    const folders = {
      bundled: context.asAbsolutePath('media'),
      copies: join(context.globalStorageUri.fsPath, 'copies'),
    };
    const result = await this.board.run(target, name, async (control) => {
      // Cancel must not wait for a server that is slow to answer the first question.
      const cancelled = once(control.signal, 'abort').then(() => null);
      const job = await Promise.race([prepare(), cancelled]);
      if (job === null) throw new Error('The task was cancelled.');
      return runInThread(script, { job, target, folders }, control);
    });
    if (result === null || result.file === target.file) return;
    await this.setup.openFile(vscode.Uri.file(result.file));
    notify('info', 'The result is in a copy of the turn, which is now open. The original is unchanged.');
  }
}
