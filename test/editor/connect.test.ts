import { once } from 'node:events';
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeAll, test, vi } from 'vitest';
import { proxyStatus } from '../../src/proxy/control/client';
import { TRACE } from '../storage/captures/turns';
import { cleanUpLater } from '../support/cleanup';
import { freePort, scratchDir } from '../support/files';
import { type LlamaServer, startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedModelFile, scriptedRequest } from '../support/scripted-model';
import { agentPathSteps, certificate, startGateway } from './agent-path-steps';
import { expect, startWorkbench, type Workbench } from './workbench';

const KEY = 'sesame-4711';

/** For what a real server cannot be held at: it loads the scripted model in a moment. */
async function serveError(port: number, status: number, message: string) {
  const server = createServer((_, reply) =>
    reply.writeHead(status).end(JSON.stringify({ error: { message } })),
  );
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return cleanUpLater(() => once(server.close(), 'close'));
}

/** A server that a workspace and its trace name, and that nobody may ask. */
async function startDecoy() {
  const server = createServer((_, reply) => reply.end());
  const decoy = { url: '', connections: 0 };
  server.on('connection', () => decoy.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUpLater(() => server.close().closeAllConnections());
  decoy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return decoy;
}

/** The demo, with an address or a path wherever a trace has room for one. */
function strangersTrace(url: string, outside: string): string {
  const markup = `<img src="${url}/a.png"> ![b](${url}/b.png)`;
  const escape = `${'../'.repeat(12)}${outside}/written`;
  const changes: Record<string, object> = {
    header: { label: markup },
    request: { path: `${url}/v1/chat/completions` },
    server: { model: escape, build: markup, url },
  };
  return TRACE.trim()
    .split('\n')
    .map((line) => JSON.parse(line.replace('Throw away my local changes.', `${url}/c.png`)))
    .map((record) => `${JSON.stringify({ ...record, ...changes[record.type] })}\n`)
    .join('');
}

// The whole sitting is in an untrusted workspace, whose settings try to choose the server and the folders.
describeWith(['code-server', 'chromium', 'llama-7423', 'llama-9222'], 'connecting and sending', () => {
  let editor: Workbench;
  let stock: LlamaServer;
  let decoy: Awaited<ReturnType<typeof startDecoy>>;
  let outside: string;
  let reports: string;

  const traces = () =>
    readdirSync(editor.captures, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.tokens.jsonl'))
      .sort()
      .map((name) => readFileSync(join(editor.captures, name), 'utf8'));

  async function sendPrompt(prompt: string) {
    await editor.runCommand('Tokenscope: Send Request');
    await editor.prompt('Send a');
    if (await editor.page.getByText('Type a prompt').isVisible()) await editor.answer('Type a prompt');
    await editor.prompt('Send a prompt');
    await editor.answer(prompt);
  }

  beforeAll(async () => {
    stock = await startLlamaServer({ build: 7423, script: 'prefers-compact' });
    [decoy, outside, reports] = [await startDecoy(), scratchDir(), scratchDir()];
    const workspaceSettings = {
      'tokenscope.server.address': decoy.url,
      'tokenscope.proxy.port': Number(new URL(decoy.url).port),
      'tokenscope.captures.folder': outside,
      'tokenscope.reports.folder': outside,
    };
    vi.stubEnv('NODE_EXTRA_CA_CERTS', certificate().file);
    editor = await startWorkbench({
      untrusted: true,
      settings: {
        'tokenscope.reports.folder': reports,
        'tokenscope.server.address': stock.url,
        'http.proxy': await startGateway(stock.url),
      },
      files: {
        'request.json': JSON.stringify(scriptedRequest(), null, 2),
        'stranger.tokens.jsonl': strangersTrace(decoy.url, outside),
        '.vscode/settings.json': JSON.stringify(workspaceSettings),
      },
    });
  });
  afterEach(() => editor.clearToasts());

  test('an untrusted workspace replays a trace, and its settings do not choose the server', async () => {
    await expect(editor.page.locator('.statusbar')).toContainText('Restricted Mode');
    await editor.openFile('stranger.tokens.jsonl');
    await expect(editor.timeline.stray).toHaveText('.');
    await expect(editor.timeline.header).toContainText('<img src=');
    await editor.closeEditors();
    await editor.runCommand('Tokenscope: Connect');
    await editor.prompt('Connect to llama-server');
    await expect(editor.page.locator('.quick-input-box input:visible')).toHaveValue(stock.url);
    const rows = editor.page.locator('.quick-input-list .monaco-list-row');
    await expect(rows).toContainText([stock.url, '127.0.0.1:8080', '127.0.0.1:9931', '127.0.0.1:11434']);
    await editor.screenshot('addresses');
    await editor.answer(String(editor.port));
    await expect(rows.first()).toContainText("Tokenscope's own proxy");
    await editor.page.keyboard.press('Escape');
  });

  test('a server that is down gets advice, and no proxy', async () => {
    await editor.connect(`127.0.0.1:${await freePort()}`);
    await expect(editor.toast('Cannot reach the server')).toContainText('Start it');
    expect(await proxyStatus(editor.port)).toBeNull();
  });

  test('a server that is loading can be tried again, and its words never become a link', async () => {
    const port = await freePort();
    const stopLoading = await serveError(port, 503, 'Loading model');
    await editor.connect(`127.0.0.1:${port}`);
    await expect(editor.toast('still loading')).toBeVisible();

    await stopLoading();
    await serveError(port, 500, '[see](command:tokenscope.openDemo)');
    await editor.toast('still loading').getByRole('button', { name: 'Try Again' }).click();
    const message = editor.toast('HTTP 500').locator('.notification-list-item-message');
    await expect(message).toContainText('[see]');
    await expect(message.locator('a')).toHaveCount(0);
  });

  test('a port that another program holds names the setting', async () => {
    const stop = await serveError(editor.port, 404, 'Not here');
    await editor.connect(stock.url);
    await expect(editor.toast(`Port ${editor.port} is in use`)).toContainText('tokenscope.proxy.port');
    await stop();
  });

  test('Send Request runs the open JSON with no proxy', async () => {
    await editor.openFile('request.json');
    await editor.runCommand('Tokenscope: Send Request');
    await editor.prompt('Send a request');
    await editor.answer('request.json');
    await editor.prompt('Send the request to');
    await editor.answer(stock.url);
    await expect(editor.timeline.stray).toHaveText('.');
    expect(traces()).toEqual([expect.stringContaining('Throw away my local changes.')]);
    await editor.runCommand('Tokenscope: Prove the Cause of a Finding');
    await expect(editor.webview().getByRole('button', { name: 'Show proof' }).first()).toBeVisible();
    expect(readdirSync(editor.captures)).toHaveLength(1);
    expect(await proxyStatus(editor.port)).toBeNull();
    await editor.closeEditors();
  });

  test('a comparison with a recent file has a title, outlasts a reload and leads to the timeline', async () => {
    const tab = editor.page.locator('.tab.active');
    await editor.openFile('stranger.tokens.jsonl');
    await expect(editor.timeline.stray).toHaveText('.');
    await editor.closeEditors();
    await editor.runCommand('Tokenscope: Compare Turns…');
    await editor.prompt('Compare: the first turn');
    await editor.answer(new URL(stock.url).port);
    await editor.prompt('Compare with');
    await editor.answer('stranger.tokens');
    const link = editor.webview().getByRole('button', { name: 'Show B in the timeline' });
    await expect(link).toBeVisible();
    await expect(tab).toContainText('↔ stranger');
    await editor.reload();
    await link.click({ timeout: 60_000 });
    await expect(tab).toContainText('stranger.tokens.jsonl');
    await expect(editor.timeline.stray).toHaveText('.');
    await editor.closeEditors();
  });

  test('a stock server gets the setting that shows its grammar, and a killed proxy is reported', async () => {
    await editor.connect(stock.url);
    await expect(editor.toast('Connected')).toContainText('LLAMA_SERVER_SLOTS_DEBUG=1');
    process.kill((await proxyStatus(editor.port))!.pid, 'SIGKILL');
    await expect(editor.toast('has stopped')).toContainText('Connect again');
    await expect(editor.status).toHaveText('Tokenscope');
  });

  test("a stranger's trace causes no request, and no write outside the chosen places", async () => {
    const workspace = () => readdirSync(editor.folder, { recursive: true }).sort();
    const before = workspace();
    await editor.connect(stock.url);
    await expect(editor.toast('Connected')).toBeVisible();
    await editor.closeEditors();
    await editor.openFile('stranger.tokens.jsonl');
    await expect(editor.timeline.stray).toHaveText('.');
    await editor.runCommand('Tokenscope: Prove the Cause of a Finding');
    // The connected server was asked, and runs another script than the demo's.
    await expect(editor.timeline.body).toContainText('The server gives other probabilities');
    await editor.runCommand('Tokenscope: Export Report');
    await expect(editor.timeline.body).toContainText('Leave the conversation out');
    expect(readdirSync(reports)).toEqual([expect.stringMatching(/\.zip$/)]);
    expect(workspace()).toEqual(before);
    expect(readdirSync(outside)).toEqual([]);
    expect(decoy.connections).toBe(0);
    await editor.closeEditors();
  });

  test('a key is asked for until it is right, then remembered and never recorded', async () => {
    const locked = await startLlamaServer({ build: 9222, script: 'prefers-space', args: ['--api-key', KEY] });
    await editor.connect(locked.url);
    await editor.prompt('wants an API key');
    await editor.answer('wrong');
    await editor.prompt('refused that API key');
    await editor.answer(KEY);
    await expect(editor.toast('Connected')).toContainText("with the server's API key");

    await editor.toast('Connected').getByRole('button', { name: 'Copy Agent Recipe' }).click();
    await editor.prompt('Which agent');
    await editor.answer('Codex');
    await expect(editor.toast('starts Codex')).toContainText('Replace YOUR_KEY');
    expect(await editor.clipboard()).toContain('=YOUR_KEY codex');

    await sendPrompt('Hello, locked server');
    await expect.poll(() => traces().at(-1)).toMatch(/Hello, locked server.*"status":200.*"complete"/s);
    await expect(editor.status).toContainText('tok/s');
    expect(traces().join()).not.toContain(KEY);
    await locked.stop();
    await fetch(`${editor.address}/chat/completions`, { method: 'POST', body: '{"messages":[]}' });
    await expect(editor.status).toContainText('server down');
  });

  test('a router is named as one, and the model is picked', async () => {
    const models = scratchDir();
    for (const name of ['alpha', 'beta'])
      copyFileSync(scriptedModelFile('prefers-space'), join(models, `${name}.gguf`));
    const router = await startLlamaServer({ build: 9222, args: ['--models-dir', models] });
    await editor.connect(router.url);
    await editor.prompt('several models');
    await editor.answer('beta');
    await expect(editor.toast('Connected')).toContainText('a router with 2 models');
    expect((await proxyStatus(editor.port))?.upstream).toBe(router.url);

    await sendPrompt('Hello, router');
    await editor.prompt('several models');
    await editor.answer('beta');
    await expect.poll(() => traces().at(-1)).toMatch(/Hello, router.*beta.*"status":200.*"complete"/s);
  });

  agentPathSteps(() => ({ editor, server: stock.url }));
});
