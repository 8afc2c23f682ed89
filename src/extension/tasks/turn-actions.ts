/** What the editor does for each action of a timeline. */
import { once } from 'node:events';
import { join, posix } from 'node:path';
import { applyEdits, format } from 'jsonc-parser';
import * as vscode from 'vscode';
import type { Upstream } from '../../app/servers';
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
import { type Fix, hooksText, isSameFix } from '../../view/fixes';
import type { TurnSize } from './repeat-input';
import { askRepeat } from './repeat-questions';
import { TaskBoard } from './task-board';
import { runJob } from '../../app/threads';
import { turnId, currentPath } from '../../app/captures';

export interface ActionSetup {
  connection: Connection;
  servers: Servers;
  /** Asks for a server, and leaves the timeline in front. */
  connect(): Promise<void>;
  openFile(uri: vscode.Uri): Promise<void>;
  exportReport(target: Target, finding: string | undefined): Promise<void>;
}

/** A turn, with what a rerun of it can be expected to take. */
export type SizedTarget = Target & { size: TurnSize | null };

type EditorActionName = Exclude<ActionName, ServerAction['name']>;
type Handlers = {
  [Name in EditorActionName]: (action: ActionOf<Name>, target: SizedTarget) => Promise<void> | void;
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

/** Only the spacing changes, since a template shows the order of keys and the spelling of numbers. */
async function showRequest(request: string): Promise<void> {
  const content = applyEdits(request, format(request, undefined, { insertSpaces: true, tabSize: 2 }));
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ language: 'json', content }),
  );
}

async function runOnTurn(command: string, { file, turn, transcript = file }: Target): Promise<void> {
  await vscode.commands.executeCommand(command, { path: currentPath(transcript), turn: turnId(file, turn) });
}

export class TurnActions implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  readonly board = new TaskBoard(() => this.changed.fire());
  private readonly agentRequests: vscode.Disposable;

  /** For each action that does not go straight to the server. */
  private readonly handlers: Handlers = {
    attachGrammar: async ({ name }, target) => {
      const gbnf = await pickGrammar();
      if (gbnf !== undefined) await this.experiment({ name, gbnf }, target);
    },
    repeat: ({ name }, target) =>
      this.withServer(target, async (url) => {
        const choice = await askRepeat(this.setup.servers, url, target);
        if (choice !== undefined) await this.askAt(url, { name, ...choice }, target);
      }),
    apply: ({ fix }) => this.apply(fix),
    decide: ({ decision }, { file }) => this.setup.connection.decide(file, decision),
    openRequest: ({ request }) => showRequest(request),
    openTemplate: async ({ template: content }) => {
      await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content }));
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

  async perform(action: Action, target: SizedTarget): Promise<void> {
    if (asksServer(action)) await this.withServer(target, (url) => this.askAt(url, action, target));
    else await this.handle(action.name, action, target);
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
    target: SizedTarget,
  ): Promise<void> | void {
    const handler: Handlers[Name] = this.handlers[name];
    return handler(action, target);
  }

  /** Only the user names the server, by connecting or by sending. A transcript, which anyone may have written, never does. */
  private async withServer(target: Target, work: (url: string) => Promise<void>): Promise<void> {
    const { connection, servers } = this.setup;
    const url = (await connection.find())?.upstream ?? servers.sentTo(target.file);
    if (url !== undefined) return work(url);
    this.offerConnect(
      'This asks the model again. Connect to a server that runs the model of this turn.',
      () => this.withServer(target, work),
    );
  }

  private askAt(url: string, call: ExperimentCall, target: Target): Promise<void> {
    return this.experiment(call, target, async () => (await this.setup.servers.reach(url)).upstream);
  }

  /** A remedy adds to those in force, since it was tried on a request that had them. */
  async apply(fix: Fix): Promise<void> {
    const { connection } = this.setup;
    const proxy = await connection.find();
    if (proxy !== null)
      return connection.changeFixes((fixes) => [...fixes.filter((applied) => !isSameFix(applied, fix)), fix]);
    this.offerConnect(
      `Apply needs the proxy. Connect and point your agent at it, or set ${hooksText(fix.hooks)} in your agent's own requests.`,
      () => this.apply(fix),
    );
  }

  private offerConnect(message: string, retry: () => Promise<void>): void {
    notify('info', message, {
      Connect: async () => {
        await this.setup.connect();
        if (this.setup.connection.proxy !== null) await retry();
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
