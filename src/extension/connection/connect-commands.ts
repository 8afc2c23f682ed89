/** The commands "Connect", "Disconnect", "Copy Proxy Address" and "Copy Agent Recipe". */
import { isServerFailure } from '../../app/servers';
import * as vscode from 'vscode';
import { obstacleFor, proxyStatus, type ProxyStatus } from '../../app/proxy/remote';
import { errorMessage } from '../../base/failure';
import { plural } from '../../base/quote';
import { copyRecipe } from '../agents/copy-recipe';
import { ActionableError, notify, runCommand } from '../notify';
import { proxyPort } from '../settings';
import type { CapturePanels } from '../timeline/capture-panels';
import type { Connection } from './connection';
import { copyAddress, forwardingAction, proxyAddress } from './proxy-address';
import { proxySettingHint } from './agent-path';
import { pickModel, probeWithProgress, type Reached, type Servers } from './servers';

interface ConnectOptions {
  showCapture: boolean;
}

/** What a router can do depends on the model, so one is looked at. The agent may still use any. */
async function describeServer({ upstream, probe }: Reached): Promise<string> {
  if (!probe.router) return probe.summary;
  const model = await pickModel(probe.models, 'Pick the model to check, or press Escape to skip the check');
  if (model === undefined) return probe.summary;
  return probeWithProgress(upstream, model).then(
    ({ summary }) => summary,
    (error: unknown) => `${probe.summary} ${model} could not be checked: ${errorMessage(error)}`,
  );
}

async function mayStop(proxy: ProxyStatus): Promise<boolean> {
  const active = (await proxyStatus(proxy.port))?.activeTurns ?? 0;
  if (active === 0) return true;
  const message = `Stopping the proxy cuts off ${plural(active, 'request')} in progress.`;
  return (await vscode.window.showWarningMessage(message, { modal: true }, 'Stop the Proxy')) !== undefined;
}

export class ConnectCommands {
  constructor(
    private readonly connection: Connection,
    private readonly servers: Servers,
    private readonly panels: CapturePanels,
    private readonly memory: vscode.Memento,
  ) {}

  async connect(options: ConnectOptions = { showCapture: true }): Promise<void> {
    const url = await this.servers.askAddress('Connect to llama-server, Ollama or another server');
    if (url !== undefined) await this.connectTo(url, options);
  }

  async disconnect(): Promise<void> {
    const proxy = await this.connection.find();
    if (proxy?.agent !== undefined) {
      await this.connection.leaveRun();
      notify('info', `This window no longer follows ${proxy.agent}. It is recorded until it ends.`);
      return;
    }
    if (proxy === null || !(await mayStop(proxy))) return;
    await this.connection.stop();
    notify('info', `Disconnected. Point your agent back at ${proxy.upstream}.`);
  }

  async copyProxyAddress(): Promise<void> {
    const proxy = await this.connection.required();
    const address = proxyAddress(proxy.port);
    await copyAddress(address);
    notify('info', `Copied ${address}. Use it as your agent's base URL.`, forwardingAction(proxy.port));
  }

  async copyAgentRecipe(): Promise<void> {
    const { port, upstream } = await this.connection.required();
    await this.copyRecipeFor(port, await this.servers.reach(upstream));
  }

  private copyRecipeFor(port: number, reached: Reached): Promise<void> {
    return copyRecipe(this.memory, port, reached);
  }

  private async connectTo(url: string, options: ConnectOptions): Promise<void> {
    const reached = await this.servers.reach(url).catch((error: unknown) => {
      if (!isServerFailure(error)) throw error;
      throw new ActionableError(error.message + proxySettingHint(error, url), {
        'Try Again': () => this.connectTo(url, options),
        'Change Address': () => this.connect(options),
      });
    });
    const found = await describeServer(reached);
    const proxy = await this.proxyFor(url);
    if (proxy === null) return;
    if (options.showCapture) this.panels.show(proxy.out, { turn: null });
    const address = proxyAddress(proxy.port);
    const withKey = reached.upstream.apiKey === undefined ? '' : ", with the server's API key";
    notify('info', `Connected. Point your agent at ${address}${withKey}. ${found}`, {
      'Copy Agent Recipe…': () => this.copyRecipeFor(proxy.port, reached),
      'Copy Address': () => copyAddress(address),
      'Check Set-up': runCommand('doctor'),
      ...forwardingAction(proxy.port),
    });
  }

  private async proxyFor(url: string): Promise<ProxyStatus | null> {
    const running = await this.connection.leaveRun();
    if (
      running?.upstream === url &&
      running.port === proxyPort() &&
      (await obstacleFor(running.port)) === null
    )
      return running;
    if (running !== null && !(await mayStop(running))) return null;
    const started = await this.connection.start(url);
    const obstacle = await obstacleFor(started.port);
    if (obstacle === null) return started;
    await this.connection.stop();
    throw new ActionableError(`The server answers this window, but not the proxy. ${obstacle}`, {
      Connect: runCommand('connect'),
    });
  }
}
