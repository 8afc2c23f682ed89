/** This window's link to the proxy. The proxy itself holds the state, so every window sees the same. */
import { mkdir, readFile, rmdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import {
  decideTurn,
  pauseProxy,
  proxyStatus,
  setProxyFields,
  setProxyFixes,
  setProxyGuard,
  stopProxy,
  watchProxy,
  type GuardSetting,
  type ProxyStatus,
} from '../../app/proxy/remote';
import { errorMessage } from '../../base/failure';
import { asCount, type JsonObject } from '../../base/json';
import { type Gauge, IDLE } from '../../conversation/gauge';
import { createCapture } from '../../app/capture-folders';
import { isSameTurn } from '../../app/captures';
import { ActionableError, notify, openSetting, runCommand, type Actions } from '../notify';
import {
  capturesBudgetBytes,
  capturesRoot,
  otlpAddress,
  proxyCandidates,
  proxyPort,
  recoversAutomatically,
  translates,
} from '../settings';
import type { Fix } from '../../trace/fix';
import type { Decision } from '../../trace/guard-records';
import { SavedFixes } from './saved-fixes';
import { isPortTaken, launchProxy, waitForRelease } from './proxy-process';

const LAST_PORT = 'lastProxyPort';

export class Connection implements vscode.Disposable {
  proxy: ProxyStatus | null = null;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  gauge = IDLE;
  private readonly gaugeChanged = new vscode.EventEmitter<void>();
  /** Several times a second, while the server works. */
  readonly onGauge = this.gaugeChanged.event;
  private readonly agentRequest = new vscode.EventEmitter<void>();
  /** A request that makes the server generate has reached the proxy. */
  readonly onAgentRequest = this.agentRequest.event;
  private readonly turnEnded = new vscode.EventEmitter<string>();
  /** Gives the turn's file. */
  readonly onTurnEnded = this.turnEnded.event;
  private readonly storage: string;
  /** Names the proxy that was last stopped on purpose, so that other windows do not report a crash. */
  private readonly stopMarker: string;
  private readonly savedFixes: SavedFixes;
  /** An answer that was overtaken by a later one must not hide a breakpoint. */
  private readonly checks = { asked: 0, answered: 0 };
  private unwatch: (() => void) | null = null;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.storage = context.globalStorageUri.fsPath;
    this.savedFixes = new SavedFixes(this.storage);
    this.stopMarker = join(this.storage, 'stopped-proxy');
  }

  /** Attaches to a proxy that is already running, even if the port's setting has changed since. */
  async find(): Promise<ProxyStatus | null> {
    if (this.proxy !== null) await this.recheck(this.proxy);
    for (const port of new Set([proxyPort(), asCount(this.context.globalState.get(LAST_PORT))])) {
      if (this.proxy !== null || port === undefined) break;
      const status = await proxyStatus(port);
      if (status !== null) this.attachIfFree(status);
    }
    return this.proxy;
  }

  /** Shows the proxy of a `tokenscope run`, until that ends. This window's own proxy goes on meanwhile. */
  followRun(status: ProxyStatus): void {
    this.attach(status);
  }

  /** Goes back to this window's own proxy, if it has one. A run's is never stopped or replaced, as its agent needs it. */
  async leaveRun(): Promise<ProxyStatus | null> {
    if (this.proxy?.agent !== undefined) this.detach();
    return this.find();
  }

  async required(): Promise<ProxyStatus> {
    const proxy = await this.find();
    if (proxy === null) throw new ActionableError('No proxy is running.', { Connect: runCommand('connect') });
    return proxy;
  }

  /** Replaces the proxy that is running, if any. That one is kept when the new port cannot be had. */
  async start(upstream: string): Promise<ProxyStatus> {
    const port = proxyPort();
    const flags = await this.recordingFlags(upstream);
    await this.leaveRun();
    if (this.proxy?.port !== port && (await isPortTaken(port))) {
      throw new ActionableError(
        `Port ${port} is in use by another program. Stop that program, or choose another port in the setting tokenscope.proxy.port, then connect again.`,
        { 'Change Port': openSetting('proxy.port') },
      );
    }
    const out = await this.newCapture(upstream);
    await this.stop();
    const cli = this.context.asAbsolutePath('dist/cli.js');
    const launch = { cli, log: this.logFile(port), upstream, port, out, flags };
    const status = await launchProxy(launch).catch(async (error: unknown) => {
      await rmdir(out).catch(() => undefined);
      throw new ActionableError(errorMessage(error), this.showLog(port));
    });
    await this.context.globalState.update(LAST_PORT, port);
    this.attach(status);
    return status;
  }

  /** What the settings and the applied fixes ask of `proxy` and of `run`. */
  async recordingFlags(upstream: string): Promise<string[]> {
    const [otlp, budgetBytes] = [otlpAddress(), capturesBudgetBytes()];
    const flags = ['--candidates', `${proxyCandidates()}`];
    if (recoversAutomatically()) flags.push('--complete');
    if (translates()) flags.push('--translate');
    if (otlp !== undefined) flags.push('--otlp', otlp);
    // For the live capture alone, so that it is bounded while no window is open.
    if (budgetBytes !== undefined) flags.push('--budget', `${budgetBytes / 2 ** 20}MB`);
    return [...flags, ...(await this.savedFixes.files(upstream)).flatMap((file) => ['--fix', file])];
  }

  async newCapture(upstream: string): Promise<string> {
    const root = capturesRoot(this.storage);
    return createCapture(root, upstream).catch((error: unknown) => {
      throw new ActionableError(`Captures cannot be written to ${root}: ${errorMessage(error)}`, {
        'Change Folder': openSetting('captures.folder'),
      });
    });
  }

  async pause(paused: boolean): Promise<void> {
    const proxy = await this.required();
    await pauseProxy(proxy.port, paused);
    await this.recheck(proxy);
  }

  /** Replaces the fields that the proxy sets on each request; `{}` undoes them. */
  async setFields(set: JsonObject): Promise<void> {
    const proxy = await this.required();
    await setProxyFields(proxy.port, set);
    await this.recheck(proxy);
  }

  /** Changes the fixes in force and those saved for this server. The two differ while a run with its own is shown. */
  async changeFixes(change: (fixes: readonly Fix[]) => Fix[]): Promise<void> {
    const proxy = await this.required();
    await setProxyFixes(proxy.port, change(proxy.fixes));
    await this.savedFixes.change(proxy.upstream, change);
    await this.recheck(proxy);
  }

  async setGuard(setting: GuardSetting): Promise<void> {
    const proxy = await this.required();
    await setProxyGuard(proxy.port, setting);
    await this.recheck(proxy);
  }

  /** Answers the breakpoint at which the turn in this file waits. */
  async decide(file: string, decision: Decision): Promise<void> {
    const { port, breakpoints } = await this.required();
    await decideTurn(port, breakpoints.find((waiting) => isSameTurn(waiting, file)) ?? file, decision);
  }

  async stop(): Promise<void> {
    const { proxy } = this;
    if (proxy === null) return;
    // A full disk must not keep the proxy from being stopped.
    await mkdir(this.storage, { recursive: true, mode: 0o700 })
      .then(() => writeFile(this.stopMarker, String(proxy.pid)))
      .catch(() => undefined);
    await stopProxy(proxy.port);
    this.detach();
    await waitForRelease(proxy.port);
  }

  dispose(): void {
    this.proxy = null;
    this.unwatch?.();
    this.changed.dispose();
    this.gaugeChanged.dispose();
    this.agentRequest.dispose();
    this.turnEnded.dispose();
  }

  /** A run may have been attached while this proxy was asked. */
  private attachIfFree(status: ProxyStatus): void {
    if (this.proxy === null) this.attach(status);
  }

  private attach(status: ProxyStatus): void {
    if (this.proxy?.pid === status.pid) return;
    this.unwatch?.();
    this.proxy = status;
    this.gauge = IDLE;
    this.unwatch = watchProxy(
      status.port,
      (event) => {
        if (event.type === 'gauge') return this.showGauge(event.gauge);
        if (event.type === 'request') this.agentRequest.fire();
        if (event.type === 'turn-ended') this.turnEnded.fire(event.file);
        if (event.type === 'problem') this.reportProblem(status, event.message);
        else void this.recheck(status);
      },
      () => void this.lost(status),
    );
    this.changed.fire();
  }

  private detach(): void {
    if (this.proxy === null) return;
    this.proxy = null;
    this.gauge = IDLE;
    this.unwatch?.();
    this.changed.fire();
  }

  private showGauge(gauge: Gauge): void {
    this.gauge = gauge;
    this.gaugeChanged.fire();
  }

  private reportProblem(status: ProxyStatus, message: string): void {
    if (status.problem === message) return;
    status.problem = message;
    const disk = /\b(ENOSPC|EDQUOT)\b/.test(message) && {
      'Delete Captures…': runCommand('deleteAllCaptures'),
    };
    notify('warning', `Your agent is still served. ${message}`, { ...disk, ...this.showLog(status.port) });
    this.changed.fire();
  }

  /** Another window may have paused the recording or applied a remedy, and a problem may be over. */
  private async recheck(status: ProxyStatus): Promise<void> {
    const known = status.problem;
    const serial = ++this.checks.asked;
    const now = await proxyStatus(status.port);
    if (now?.pid !== status.pid || this.proxy !== status || serial < this.checks.answered) return;
    this.checks.answered = serial;
    // A problem that was reported while the answer was on its way is newer than the answer.
    const solved = known !== null && status.problem === known && now.problem === null;
    const shown = ({ paused, set, fixes, guard, mends, breakpoints }: ProxyStatus): string =>
      JSON.stringify([paused, set, fixes, guard, mends, breakpoints]);
    const changed = solved || shown(now) !== shown(status);
    Object.assign(status, { set: undefined }, now, { problem: solved ? null : status.problem });
    if (changed) this.changed.fire();
  }

  private async lost(status: ProxyStatus): Promise<void> {
    if (this.proxy !== status) return;
    this.detach();
    if (status.agent !== undefined) {
      await this.find().catch(() => null);
      return;
    }
    if ((await readFile(this.stopMarker, 'utf8').catch(() => '')) === String(status.pid)) return;
    const running = await proxyStatus(status.port);
    if (running !== null) {
      this.attach(running);
      return;
    }
    notify(
      'error',
      `The proxy on port ${status.port} has stopped, so your agent cannot reach the server through it. Connect again to restart it. Recorded turns are kept.`,
      { Connect: runCommand('connect'), ...this.showLog(status.port) },
    );
  }

  private logFile(port: number): string {
    return join(this.storage, `proxy-${port}.log`);
  }

  private showLog(port: number): Actions {
    return { 'Show Log': () => vscode.window.showTextDocument(vscode.Uri.file(this.logFile(port))) };
  }
}
