/** Joins a webview to the analysis of a path. It serves a file's editor and a capture's panel alike. */
import { dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { decode } from '../../base/decode';
import {
  HOST_COMMAND,
  TO_SESSION,
  type HostCommand,
  type PaletteAction,
  type ToView,
} from '../../view/protocol';
import type { Connection } from '../connection/connection';
import { proxyAddress } from '../connection/proxy-address';
import { notify, reportErrors, runCommand } from '../notify';
import { showText } from '../opening/show-text';
import type { Target } from '../../app/writable-trace';
import type { SizedTarget, TurnActions } from '../tasks/turn-actions';
import type { UserChoices } from '../user-choices';
import type { Analyses, Lease } from '../worker/analysis';
import type { Place, TurnRow } from '../worker/protocol';
import { loadPage } from '../webviews';
import { problemPage } from './problem-page';
import { Failure } from '../../base/failure';
import { keptTurns, turnId } from '../../app/captures';
import type { TurnId } from '../../view/turn-source';
import { ACTION_NAMES } from '../../view/actions';

export interface TimelineServices {
  assets: vscode.Uri;
  analyses: Analyses;
  actions: TurnActions;
  choices: UserChoices;
  connection: Connection;
}

/** A file or a capture folder. */
export interface Subject extends Pick<Target, 'temporary'> {
  path: string;
  /** Where a file's text is. */
  uri?: vscode.Uri;
}

/** A turn as a timeline lists it. */
export interface ListedTurn {
  /** Of its file or capture. */
  path: string;
  index: number;
  row: TurnRow;
  target: SizedTarget;
}

export class TimelinePanel {
  /** Hears what the user asked first, if this is a saved conversation. */
  onQuestion?: (question: string) => void;
  private readonly lease: Lease;
  private kept: TurnId[] | undefined;
  private seen: { turnCount?: number; question: string | null } = { question: null };

  constructor(
    private readonly panel: vscode.WebviewPanel,
    readonly subject: Subject,
    private readonly services: TimelineServices,
  ) {
    const { analyses, actions, choices, connection } = services;
    this.lease = analyses.lease(subject.path, {
      changed: () => this.analysisChanged(),
      reset: () => this.load(),
      toView: (message) => void panel.webview.postMessage(message),
    });
    panel.webview.onDidReceiveMessage((message: unknown) => this.receive(message));
    const listeners = [actions, choices, connection].map((source) =>
      source.onDidChange(() => this.postHostState()),
    );
    listeners.push(
      connection.onGauge(() => connection.proxy?.out === resolve(subject.path) && this.postHostState()),
      actions.onDidChange(() => this.refreshKept()),
    );
    panel.onDidDispose(() => void vscode.Disposable.from(...listeners, this.lease).dispose());
    this.load();
    this.refreshKept();
  }

  show(place: Place | undefined, preserveFocus: boolean): void {
    this.panel.reveal(undefined, preserveFocus);
    this.lease.analysis.retry();
    if (place) this.moveTo(place);
  }

  moveTo(place: Place): void {
    this.lease.reveal(place);
  }

  invoke(action: PaletteAction): void {
    this.post({ type: 'invoke', action });
  }

  listed(id: TurnId): ListedTurn {
    const { turns, options } = this.lease.analysis;
    const index = turns?.findIndex((row) => row.id === id) ?? -1;
    const row = turns?.[index];
    if (row === undefined)
      throw new Failure('not-possible', 'That turn is still being read, or has been deleted.');
    const { path, temporary } = this.subject;
    const { file, turn, summary } = row;
    const size = summary && { tokenCount: summary.tokenCount, tokensPerSecond: summary.tokensPerSecond };
    return { path, index, row, target: { file, turn, transcript: path, temporary, analysis: options, size } };
  }

  /** Only a capture has turns to keep. One that cannot be listed says so in its view. */
  refreshKept(): void {
    if (this.subject.uri !== undefined) return;
    void keptTurns(this.subject.path)
      .then((kept) => {
        if (isDeepStrictEqual(kept, this.kept)) return;
        this.kept = kept;
        this.postHostState();
      })
      .catch(() => undefined);
  }

  private analysisChanged(): void {
    const { turns, question } = this.lease.analysis;
    if (turns?.length !== this.seen.turnCount) this.refreshKept();
    if (question !== null && question !== this.seen.question) this.onQuestion?.(question);
    this.seen = { turnCount: turns?.length, question };
  }

  private post(message: ToView): void {
    void this.panel.webview.postMessage(message);
  }

  private postHostState(): void {
    const { board } = this.services.actions;
    const shown = resolve(this.subject.path);
    const isShown = (file: string): boolean => file === shown || dirname(file) === shown;
    const tasks = board
      .list()
      .filter(({ target }) => isShown(target.file))
      .map(({ target, state }) => ({ ...state, turn: turnId(target.file, target.turn) }));
    const choices = this.services.choices.of(this.subject.path);
    const running = this.services.connection.proxy;
    const proxy =
      running?.out === resolve(this.subject.path)
        ? {
            address: proxyAddress(running.port),
            paused: running.paused,
            agent: running.agent,
            gauge: this.services.connection.gauge,
          }
        : undefined;
    const waiting = running?.breakpoints.filter(isShown).map((file) => turnId(file));
    this.post({
      type: 'host',
      state: {
        actions: ACTION_NAMES,
        tasks,
        choices,
        proxy,
        applied: running?.fixes,
        waiting,
        kept: this.kept,
      },
    });
  }

  private load(): void {
    const { problem, unreadable } = this.lease.analysis;
    const { path, uri } = this.subject;
    const hasText = uri !== undefined;
    const result =
      problem === null ? undefined : problemPage({ path, problem, watched: unreadable, hasText });
    loadPage(this.panel.webview, 'webview', { path, result });
  }

  private receive(message: unknown): void {
    if (this.lease.analysis.problem !== null) {
      if (message === 'retry') this.lease.analysis.retry();
      if (message === 'text') void reportErrors(() => showText(this.subject.uri));
      return;
    }
    if (decode(TO_SESSION, message)?.type === 'ready') this.postHostState();
    const command = decode(HOST_COMMAND, message);
    if (command) void reportErrors(() => this.obey(command));
    else this.lease.fromView(message);
  }

  private async obey(command: HostCommand): Promise<void> {
    if (command.command === 'act')
      await this.services.actions.perform(command.action, this.listed(command.turn).target);
    else if (command.command === 'choose')
      await this.services.choices.choose(command.choice, this.subject.path);
    else if (command.command === 'copy') await vscode.env.clipboard.writeText(command.text);
    else if (command.command === 'inform') notify('info', command.text);
    else if ('turn' in command)
      await vscode.commands.executeCommand(`tokenscope.${command.command}`, {
        path: this.subject.path,
        turn: command.turn,
      });
    else await runCommand(command.command)();
  }
}
