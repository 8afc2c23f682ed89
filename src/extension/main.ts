/** The entry of dist/extension.js: builds the parts and registers the commands. */
import * as vscode from 'vscode';
import { offerChatTools } from './chat-tools';
import { followRuns } from './agents/follow-runs';
import { startAgent } from './agents/start-agent';
import { CompareCommands } from './compare/commands';
import { ConnectCommands } from './connection/connect-commands';
import { Connection } from './connection/connection';
import { showAppliedFields } from './connection/remedy-status';
import { Restarts } from './connection/restart';
import { Servers } from './connection/servers';
import { TranslationOffer } from './connection/translation-offer';
import { checkSetUp } from './doctor/command';
import { registerGuard } from './guard/register';
import { DoctorPages } from './doctor/pages';
import { command, notify } from './notify';
import { registerWaysIn } from './opening/register';
import { ReportExporter } from './report/export-report';
import { RequestSender } from './send-request';
import { analysisTimeoutSeconds } from './settings';
import { CapturesTree } from './sidebar/captures-tree';
import { StatusBar } from './status-bar';
import { registerStorageCommands } from './storage/commands';
import { Housekeeping } from './storage/housekeeping';
import { TurnActions } from './tasks/turn-actions';
import { CapturePanels } from './timeline/capture-panels';
import { openFileTimeline } from './timeline/file-editor';
import { showTimeline } from './timeline/show-timeline';
import { Timelines } from './timeline/timelines';
import { UserChoices } from './user-choices';
import { verifyCapture } from './verify/command';
import { Analyses } from './worker/analysis';

export function activate(context: vscode.ExtensionContext): void {
  const assets = vscode.Uri.joinPath(context.extensionUri, 'dist');
  const choices = new UserChoices(context.globalState);
  const analyses = new Analyses({
    script: context.asAbsolutePath('dist/worker.js'),
    timeoutSeconds: analysisTimeoutSeconds,
    optionsFor: (path) => choices.optionsFor(path),
    warn: (message) => notify('warning', message),
  });
  const connection = new Connection(context);
  const servers = new Servers(context);
  const reports = new ReportExporter(context, connection, servers, analyses, (): void => tree.refresh());
  const actions = new TurnActions(context, {
    connection,
    servers,
    connect: (): Promise<void> => connecting.connect({ showCapture: false }),
    openFile: openFileTimeline,
    exportReport: (target, finding) => reports.export(target, finding),
  });
  const checks = new DoctorPages(connection, (fix) => actions.apply(fix));
  const timelines = new Timelines({ assets, analyses, actions, choices, connection });
  const panels = new CapturePanels(timelines);
  const tree = new CapturesTree(context.globalStorageUri.fsPath, connection, panels);
  const connecting = new ConnectCommands(connection, servers, panels, context.globalState);
  const restarts = new Restarts(connection, panels);
  const translation = new TranslationOffer(context.globalStorageUri.fsPath, () => restarts.withTranslation());
  const sender = new RequestSender(connection, servers, panels, actions, () => tree.refresh());
  const comparing = new CompareCommands(context, {
    connection,
    servers,
    optionsFor: (path) => choices.optionsFor(path),
    onCaptureChange: () => tree.refresh(),
  });

  /** Another window may have connected or recorded meanwhile. A bad setting is left for Connect to report. */
  const catchUp = (): void => {
    void connection.find().catch(() => undefined);
    tree.refresh();
  };
  let focused = vscode.window.state.focused;

  context.subscriptions.push(
    connection,
    actions,
    reports,
    choices,
    choices.onDidChange(() => analyses.applyOptions()),
    tree,
    // Whatever may keep a turn or free it refreshes the side bar.
    tree.onDidChangeTreeData(() => timelines.refreshKept()),
    new StatusBar(connection, analyses),
    registerGuard({ storage: context.globalStorageUri.fsPath, connection, analyses, choices, panels }),
    showAppliedFields(connection),
    new Housekeeping(context.globalStorageUri.fsPath, connection, actions.board, () => tree.refresh()),
    ...registerStorageCommands(context.globalStorageUri.fsPath, connection, tree, timelines),
    panels.register(),
    ...offerChatTools(context, connection),
    checks.register(),
    ...registerWaysIn(context, timelines, panels, (recentShown) => tree.setAlone(!recentShown)),
    command('connect', () => connecting.connect()),
    followRuns(connection, servers, panels),
    command('startAgent', () => startAgent(context, connection, servers)),
    command('disconnect', () => connecting.disconnect()),
    command('pauseRecording', () => connection.pause(true)),
    command('resumeRecording', () => connection.pause(false)),
    command('copyProxyAddress', () => connecting.copyProxyAddress()),
    command('copyAgentRecipe', () => connecting.copyAgentRecipe()),
    command('sendRequest', () => sender.run()),
    command('showTimeline', (argument) => showTimeline(panels, tree, argument)),
    command('compare', (turn) => comparing.compare(turn)),
    command('runOnAnotherServer', (turn) => comparing.runElsewhere(turn)),
    command('exportReport', async (row) => {
      const turn = timelines.turnOf(row);
      if (turn) await reports.export(turn.target, undefined);
      else timelines.invoke('exportReport');
    }),
    command('recover', () => timelines.invoke('recover')),
    command('prove', () => timelines.invoke('prove')),
    command('repeat', () => timelines.invoke('repeat')),
    command('shrink', () => timelines.invoke('shrink')),
    command('undoRemedy', async () => {
      await connection.setFields({});
      await connection.changeFixes(() => []);
    }),
    command('verify', (row) =>
      verifyCapture({ context, servers, optionsFor: (path) => choices.optionsFor(path) }, row),
    ),
    command('doctor', () => checkSetUp(connection, servers, checks)),
    command('attachGrammar', () => timelines.invoke('attachGrammar')),
    connection.onTurnEnded((file) => translation.consider(file)),
    connection.onDidChange(() => {
      void vscode.commands.executeCommand('setContext', 'tokenscope.connected', connection.proxy !== null);
      void vscode.commands.executeCommand(
        'setContext',
        'tokenscope.paused',
        connection.proxy?.paused === true,
      );
    }),
    vscode.window.onDidChangeWindowState((state) => {
      if (state.focused && !focused) catchUp();
      focused = state.focused;
    }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('tokenscope')) catchUp();
      const readAtStart = ['recoverAutomatically', 'proxy.translate', 'proxy.otlp'];
      if (readAtStart.some((name) => change.affectsConfiguration(`tokenscope.${name}`))) restarts.offer();
      if (change.affectsConfiguration('tokenscope.captures.budgetMegabytes'))
        restarts.offer('The proxy also holds the live capture to the budget that it started with.');
    }),
  );
  catchUp();
}
