/** The commands "Compare Turns" and "Run on Another Server". */
import * as vscode from 'vscode';
import type { AnalysisOptions } from '../../turn/options';
import { asObject, asString } from '../../base/json';
import type { Connection } from '../connection/connection';
import { pickModel, type Servers } from '../connection/servers';
import { plainText } from '../plain-text';
import { capturesRoot } from '../settings';
import type { TurnChoice, TurnRef } from '../../app/compare';
import { runJob } from '../../app/threads';
import { choosePath } from '../opening/choose-path';
import { withCancel } from '../progress';
import { restoreComparisons, showComparison } from './panels';

export interface CompareSetup {
  connection: Connection;
  servers: Servers;
  optionsFor(path: string): AnalysisOptions;
  onCaptureChange(): void;
}

/** From the timeline. */
function givenTurn(argument: unknown): TurnRef | undefined {
  const fields = asObject(argument);
  const path = argument instanceof vscode.Uri ? argument.fsPath : asString(fields?.path);
  return path === undefined ? undefined : { path, turn: asString(fields?.turn) };
}

const ANOTHER_TRANSCRIPT = { turn: undefined, label: '$(go-to-file) Another transcript…' };

/** An item with no turn may be among `more`. */
function pickTurn(
  title: string,
  turns: TurnChoice[],
  ...more: (typeof ANOTHER_TRANSCRIPT)[]
): Thenable<{ turn: string | undefined } | undefined> {
  const items = turns.map(({ turn, label, detail }) => ({
    turn,
    label: plainText(label),
    description: plainText(detail),
  }));
  return vscode.window.showQuickPick([...items, ...more], {
    title,
    matchOnDescription: true,
    ignoreFocusOut: true,
  });
}

export class CompareCommands {
  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly setup: CompareSetup,
  ) {
    context.subscriptions.push(restoreComparisons((path) => setup.optionsFor(path)));
  }

  async compare(argument: unknown): Promise<void> {
    const a = await this.chooseTurn('Compare: the first turn', givenTurn(argument));
    const b = a && (await this.chooseOther(a));
    if (a && b) await this.show(a, b);
  }

  async runElsewhere(argument: unknown): Promise<void> {
    const { servers, connection } = this.setup;
    const a = await this.chooseTurn('The turn to run again', givenTurn(argument));
    const url = a && (await servers.askAddress('Run the request on another server'));
    if (a === undefined || url === undefined) return;
    const { upstream, probe } = await servers.reach(url);
    const model = probe.router ? await pickModel(probe.models, 'Pick the model for this request') : undefined;
    if (probe.router && probe.models.length > 0 && model === undefined) return;
    const job = { a, upstream, model, dir: await connection.newCapture(url) };
    await servers.rememberSent(job.dir, url);
    const file = await withCancel(`Running the request on ${url}`, (signal) =>
      runJob('rerun', job, { signal, graceMs: 1000 }),
    ).finally(() => this.setup.onCaptureChange());
    if (file !== undefined) await this.show(a, { path: file });
  }

  private async show(a: TurnRef, b: TurnRef): Promise<void> {
    const storage = this.context.globalStorageUri.fsPath;
    const job = { a, b, ownFolders: [storage, capturesRoot(storage)] };
    const view = await withCancel('Comparing the turns', (signal) =>
      runJob('comparePage', job, { signal, graceMs: 1000 }),
    );
    if (view === undefined) return;
    this.setup.onCaptureChange();
    showComparison(view);
  }

  /** Never the turn itself. The others of its transcript are offered at once. */
  private async chooseOther(a: TurnRef): Promise<TurnRef | undefined> {
    const title = 'Compare with';
    const turns = a.turn === undefined ? [] : await this.turnsOf(a);
    const others = turns?.filter(({ turn }) => turn !== a.turn);
    if (others === undefined) return undefined;
    const picked = others.length > 0 ? await pickTurn(title, others, ANOTHER_TRANSCRIPT) : ANOTHER_TRANSCRIPT;
    if (picked === undefined) return undefined;
    return picked.turn === undefined
      ? this.chooseTurn(title, undefined, a.path)
      : { ...a, turn: picked.turn };
  }

  private async chooseTurn(
    title: string,
    given: TurnRef | undefined,
    except?: string,
  ): Promise<TurnRef | undefined> {
    const path = given?.path ?? (await choosePath(this.context, title, 'Compare', except));
    if (path === undefined) return undefined;
    const source = { path, analysis: this.setup.optionsFor(path) };
    if (given?.turn !== undefined) return { ...source, turn: given.turn };
    const turns = await this.turnsOf(source);
    if (turns === undefined) return undefined;
    if (turns.length <= 1) return source;
    const picked = await pickTurn(title, turns);
    return picked && { ...source, turn: picked.turn };
  }

  private turnsOf(source: TurnRef): Promise<TurnChoice[] | undefined> {
    return withCancel('Reading the turns', (signal) => runJob('listTurns', source, { signal, graceMs: 0 }));
  }
}
