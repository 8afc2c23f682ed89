import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { ROOT, VSIX } from '../../scripts/paths';
import { freePort, scratchDir } from './files';
import { answers, startProcess } from './processes';
import { programPath } from './programs';

/** No welcome pages, and nothing that looks for a network. */
const QUIET_SETTINGS = {
  // The terminal's text is then in the page.
  'terminal.integrated.gpuAcceleration': 'off',
  'workbench.startupEditor': 'none',
  'workbench.colorTheme': 'Default Dark Modern',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.enableExperiments': false,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'never',
  'git.enabled': false,
  'json.schemaDownload.enable': false,
};

const QUIET_FLAGS = ['telemetry', 'update-check', 'proxy', 'getting-started-override'].map(
  (feature) => `--disable-${feature}`,
);

async function runToEnd(...command: Parameters<typeof startProcess>): Promise<void> {
  const started = startProcess(...command);
  if ((await started.closed) !== 0) {
    throw new Error(`${command[1].join(' ')} failed:\n${started.stdout()}${started.stderr()}`);
  }
}

let packaged: Promise<void> | undefined;

/** `npm test` has packaged the extension; under vitest alone it is done here, so that it is never stale. */
async function currentVsix(): Promise<string> {
  if (!process.env.TOKENSCOPE_BUILT) {
    await (packaged ??= runToEnd(process.execPath, ['--import', 'tsx', 'scripts/package.ts'], { cwd: ROOT }));
  }
  return VSIX;
}

/** code-server with a home of its own and one extension installed. */
export async function startCodeServer(options: { settings?: object; vsix?: string; untrusted?: boolean }) {
  const program = programPath('code-server');
  const home = scratchDir();
  const userDataDir = join(home, 'data');
  // A remote window reads settings of machine scope from the second file alone.
  for (const scope of ['User', 'Machine']) {
    mkdirSync(join(userDataDir, scope), { recursive: true });
    const settings = { ...(scope === 'User' && QUIET_SETTINGS), ...options.settings };
    writeFileSync(join(userDataDir, scope, 'settings.json'), JSON.stringify(settings));
  }

  // Variables of an editor that runs the tests would send code-server to that editor.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(VSCODE_|CODE_SERVER_|XDG_|PORT$)/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    // Each code-server needs the Node that came with it.
    PATH: dirname(program) + delimiter + process.env.PATH,
    HOME: home,
    EXTENSIONS_GALLERY: '{}',
  };
  const folders = ['--user-data-dir', userDataDir, '--extensions-dir', join(home, 'extensions')];
  await runToEnd(program, [...folders, '--install-extension', options.vsix ?? (await currentVsix())], {
    env,
  });

  const trust = options.untrusted ? [] : ['--disable-workspace-trust'];
  const address = `127.0.0.1:${await freePort()}`;
  const server = startProcess(
    program,
    [...folders, '--bind-addr', address, '--auth', 'none', ...QUIET_FLAGS, ...trust],
    { env },
  );
  await server.waitFor('it was ready', () => answers(`http://${address}/healthz`));

  return {
    url: `http://${address}`,
    userDataDir,
    stop: server.stop,

    /** The logs of every extension host so far; a reload starts a new one. */
    hostLog(): string {
      const logs = join(userDataDir, 'logs');
      return (existsSync(logs) ? readdirSync(logs, { recursive: true, encoding: 'utf8' }) : [])
        .filter((path) => path.endsWith('remoteexthost.log'))
        .sort()
        .map((path) => readFileSync(join(logs, path), 'utf8'))
        .join('');
    },
  };
}
