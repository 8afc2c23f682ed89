/** The connection, the latest speed and the number of findings in the live capture. */
import * as vscode from 'vscode';
import type { ProxyStatus } from '../app/proxy/remote';
import { plural } from '../base/quote';
import type { Connection } from './connection/connection';
import { proxyAddress } from './connection/proxy-address';
import { speedText } from '../view/wording/turn';
import { showGauge } from './gauge-items';
import { markdownText, plainText } from './plain-text';
import type { Analyses, Lease } from './worker/analysis';

function tooltip(lines: readonly string[], paused: boolean): vscode.MarkdownString {
  const markdown = new vscode.MarkdownString();
  for (const line of lines) markdown.appendMarkdown(`${markdownText(line)}\n\n`);
  const links = [
    ['Copy agent recipe', 'tokenscope.copyAgentRecipe'],
    ['Copy address', 'tokenscope.copyProxyAddress'],
    ['Check this set-up', 'tokenscope.doctor'],
    paused
      ? ['Resume recording', 'tokenscope.resumeRecording']
      : ['Pause recording', 'tokenscope.pauseRecording'],
    ['Disconnect', 'tokenscope.disconnect'],
  ] as const;
  markdown.appendMarkdown(links.map(([title, command]) => `[${title}](command:${command})`).join(' · '));
  markdown.isTrusted = { enabledCommands: links.map(([, command]) => command) };
  return markdown;
}

const serverName = ({ upstream }: ProxyStatus): string => plainText(upstream.replace(/^https?:\/\//, ''), 40);

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Left);
  private readonly subscription: vscode.Disposable;
  private showsDown = false;
  private live: Lease | null = null;

  constructor(
    private readonly connection: Connection,
    private readonly analyses: Analyses,
  ) {
    this.item.name = 'Tokenscope';
    this.subscription = vscode.Disposable.from(
      connection.onDidChange(() => this.follow()),
      connection.onGauge(() => connection.gauge.isDown !== this.showsDown && this.render()),
      showGauge(connection),
    );
    this.follow();
    this.item.show();
  }

  dispose(): void {
    this.subscription.dispose();
    this.live?.dispose();
    this.item.dispose();
  }

  private follow(): void {
    const { proxy } = this.connection;
    const previous = this.live;
    this.live = proxy && this.analyses.lease(proxy.out, { changed: () => this.render() });
    previous?.dispose();
    this.render();
  }

  private render(): void {
    const { proxy } = this.connection;
    this.showsDown = this.connection.gauge.isDown;
    if (proxy?.paused) return this.renderPaused(proxy);
    if (proxy !== null && this.showsDown) return this.renderDown(proxy);
    if (proxy !== null) return this.renderConnected(proxy);
    this.item.text = '$(plug) Tokenscope';
    this.item.tooltip = 'Not connected. Click to connect to a model server.';
    this.item.accessibilityInformation = { label: 'Tokenscope: not connected' };
    this.item.command = 'tokenscope.connect';
    this.item.backgroundColor = undefined;
  }

  private renderDown(proxy: ProxyStatus): void {
    this.item.text = `$(debug-disconnect) ${serverName(proxy)} · server down at the last request`;
    this.item.accessibilityInformation = {
      label: `Tokenscope: the server ${serverName(proxy)} was down at the last request`,
    };
    this.item.tooltip = tooltip(
      [
        `The last request got no whole reply from ${proxy.upstream}. Start the server again; there is no need to reconnect. Click for the timeline.`,
      ],
      proxy.paused,
    );
    this.item.command = 'tokenscope.showTimeline';
    this.item.backgroundColor = new vscode.ThemeColor('statusBarItem.errorBackground');
  }

  private renderPaused(proxy: ProxyStatus): void {
    this.item.text = `$(debug-pause) ${serverName(proxy)} · recording paused`;
    this.item.accessibilityInformation = { label: 'Tokenscope: recording paused' };
    this.item.tooltip = tooltip(
      [
        `Requests to ${proxyAddress(proxy.port)} reach the server ${proxy.set || proxy.fixes.length > 0 ? 'with the applied fix' : 'untouched'}, and are not recorded. Click to resume.`,
      ],
      true,
    );
    this.item.command = 'tokenscope.resumeRecording';
    this.item.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
  }

  private renderConnected(proxy: ProxyStatus): void {
    const summaries = (this.live?.analysis.turns ?? []).flatMap(({ summary }) => summary ?? []);
    const findings = summaries.flatMap(({ headlines }) => headlines);
    const speed =
      summaries.findLast(({ tokensPerSecond }) => tokensPerSecond !== null)?.tokensPerSecond ?? null;
    const unanalysed = this.live?.analysis.problem ?? null;
    const problems = [proxy.problem, unanalysed].filter((problem) => problem !== null);
    const parts = [serverName(proxy)];
    if (speed !== null) parts.push(speedText(speed));
    if (proxy.problem !== null) parts.push('recording problem');
    const outcome = unanalysed === null ? plural(findings.length, 'finding') : 'not analysed';

    this.item.text = `$(pulse) ${parts.join(' · ')} · ${findings.some(({ mended }) => !mended) ? '$(warning) ' : ''}${outcome}`;
    this.item.accessibilityInformation = {
      label: `Tokenscope: connected to ${parts.join(', ')}, ${outcome}`,
    };
    this.item.tooltip = tooltip(
      [
        `Tokenscope records what is sent to ${proxyAddress(proxy.port)}. Click for the timeline.`,
        ...problems,
      ],
      false,
    );
    this.item.command = 'tokenscope.showTimeline';
    this.item.backgroundColor =
      problems.length > 0 ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  }
}
