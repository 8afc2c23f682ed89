/** The way from the agent to the server, and its translation. They go on in connect.test.ts's editor, to spare a start. */
import Anthropic from '@anthropic-ai/sdk';
import forge from 'node-forge';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer, request } from 'node:http';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createServer as createTlsServer } from 'node:tls';
import { test } from 'vitest';
import { proxyStatus } from '../../src/proxy/control/client';
import { cleanUpLater } from '../support/cleanup';
import { startCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { startRelay } from '../support/relay';
import { scriptedRequest } from '../support/scripted-model';
import { startReceiver } from '../telemetry/receiver';
import { expect, runAgent, type Workbench } from './workbench';

const DOTTED = { command: '.git checkout -f' };

function selfSigned() {
  const pair = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = String(pair.privateKey.export({ type: 'pkcs1', format: 'pem' }));
  const draft = forge.pki.createCertificate();
  draft.publicKey = forge.pki.publicKeyFromPem(pair.publicKey.export({ type: 'spki', format: 'pem' }));
  draft.validity.notAfter = new Date(Date.now() + 86_400_000);
  draft.setSubject([{ name: 'commonName', value: 'Test' }]);
  draft.setIssuer(draft.subject.attributes);
  draft.setExtensions([{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }]);
  draft.sign(forge.pki.privateKeyFromPem(key), forge.md.sha256.create());
  const [cert, file] = [forge.pki.certificateToPem(draft), join(scratchDir(), 'issuer.pem')];
  writeFileSync(file, cert);
  return { key, cert, file };
}

let made: ReturnType<typeof selfSigned> | undefined;

/** The editor must start with its file in NODE_EXTRA_CA_CERTS. */
export const certificate = () => (made ??= selfSigned());

function pipeTo(url: string, socket: Socket) {
  const server = connect(Number(new URL(url).port), '127.0.0.1');
  server.on('error', () => socket.destroy());
  socket.on('error', () => server.destroy());
  socket.pipe(server).pipe(socket);
}

async function listen(server: Server, host: string) {
  await once(server.listen(0, host), 'listening');
  cleanUpLater(() => void server.close());
  return `${host}:${(server.address() as AddressInfo).port}`;
}

/** For the editor's http.proxy. Whatever address it is asked for, it answers from `server`. */
export async function startGateway(server: string) {
  const gateway = createHttpServer((asked, reply) => {
    const { method, headers } = asked;
    const onward = request(server + new URL(asked.url!, server).pathname, { method, headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode!, answer.headers)),
    );
    asked.pipe(onward).on('error', () => reply.destroy());
  });
  return `http://${await listen(gateway, '127.0.0.1')}`;
}

async function askMessages(baseURL: string) {
  const { messages, tools } = scriptedRequest();
  const { name, parameters } = tools[0].function;
  const client = new Anthropic({ baseURL, apiKey: 'none', maxRetries: 0 });
  const body = { model: 'scripted', max_tokens: 100, temperature: 0, messages };
  const reply = await client.messages
    .stream({ ...body, tools: [{ name, input_schema: parameters }] })
    .finalMessage();
  return reply.content.find((block) => block.type === 'tool_use')?.input;
}

export function agentPathSteps(sitting: () => { editor: Workbench; server: string }): void {
  const live = async () => await proxyStatus(sitting().editor.port);

  test("Connect replaces a proxy that lacks the server's certificate", async () => {
    const { editor, server } = sitting();
    const secure = createTlsServer(certificate(), (socket) => pipeTo(server, socket));
    const url = `https://${await listen(secure, '127.0.0.1')}`;
    await editor.runCommand('Tokenscope: Disconnect');
    await expect(editor.toast('Disconnected')).toBeVisible();
    const args = ['proxy', '--upstream', url, '--port', String(editor.port), '--out', scratchDir()];
    const stale = await startCli(args, { env: { NODE_EXTRA_CA_CERTS: undefined } });
    await stale.waitFor('it listened', live);
    await expect(runAgent(editor.address)).rejects.toThrow(/502.*not trusted/);

    await editor.connect(url);
    await expect(editor.toast(/Connected\./)).toBeVisible();
    expect(await runAgent(editor.address)).toEqual(DOTTED);
  });

  // The editor applies http.proxy to every address but 127.0.0.1, and only Linux has others on loopback.
  test.runIf(process.platform === 'linux')(
    "Connect goes the proxy's way, not through http.proxy",
    async () => {
      const { editor, server } = sitting();
      let isOpen = false;
      const guarded = createServer((socket) => (isOpen ? pipeTo(server, socket) : socket.destroy()));
      const url = `http://${await listen(guarded, '127.0.0.2')}`;
      await editor.runCommand('Tokenscope: Disconnect');
      await expect(editor.toast('Disconnected')).toBeVisible();
      await editor.connect(url);
      await expect(editor.toast('Cannot reach')).toContainText('http.proxy');
      expect(await live()).toBeNull();

      // The editor's own requests do get there.
      await editor.closeEditors();
      await editor.openFile('request.json');
      await editor.runCommand('Tokenscope: Send Request');
      await editor.prompt('Send a request');
      await editor.answer('request.json');
      await editor.prompt('Send the request to');
      await editor.answer(url);
      await expect(editor.timeline.stray).toHaveText('.');

      isOpen = true;
      await editor.connect(url);
      await expect(editor.toast(/Connected\./)).toBeVisible();
      expect(await runAgent(editor.address)).toEqual(DOTTED);
    },
  );

  test('a text-only turn brings the offer to translate, and the restart waits for the agent', async () => {
    const { editor } = sitting();
    const relay = await startRelay((await startLlamaServer({ build: 9222, script: 'prefers-space' })).url);
    const origin = new URL(editor.address).origin;
    const offer = editor.toast('only text from the server');
    await editor.connect(relay.url);
    await expect(editor.toast(/Connected\./)).toBeVisible();
    await editor.clearToasts();
    const called = await runAgent(editor.address);
    await expect(editor.status).toContainText('tok/s');
    await expect(offer).toBeHidden();
    expect(await askMessages(origin)).toEqual(called);
    await expect(offer).toBeVisible();
    await editor.screenshot('translate-offer');

    const before = (await live())!;
    relay.hold();
    const agent = runAgent(editor.address);
    await expect.poll(async () => (await live())?.activeTurns).toBe(1);
    await offer.getByRole('button', { name: 'Show Tokens Live' }).click();
    await expect(editor.toast('when your agent is idle')).toBeVisible();
    // Longer than the quiet that a restart waits for.
    await sleep(3000);
    relay.release();
    expect(await agent).toEqual(called);
    await expect.poll(async () => (await live())?.pid ?? before.pid).not.toBe(before.pid);
    await expect(editor.timeline.body).toContainText('No turns yet');

    expect(await askMessages(origin)).toEqual(called);
    const { out } = (await live())!;
    const [turn] = readdirSync(out).filter((name) => name.endsWith('.tokens.jsonl'));
    await expect
      .poll(() => readFileSync(join(out, turn!), 'utf8'))
      .toMatch(/"code":"translated".*"logprob"/s);
    await expect(editor.toast('applies when the proxy starts')).toBeHidden();
  });

  test('the offer is made once, also after a reload with the setting gone', async () => {
    const { editor } = sitting();
    const before = (await live())!;
    expect(editor.settings()['tokenscope.proxy.translate']).toBe(true);
    editor.setSetting('tokenscope.proxy.translate', undefined);
    await editor.toast('applies when the proxy starts').getByRole('button', { name: 'Restart' }).click();
    await expect.poll(async () => (await live())?.pid ?? before.pid).not.toBe(before.pid);
    await editor.reload();
    await expect(editor.status).toContainText('0 findings');
    await askMessages(new URL(editor.address).origin);
    await expect(editor.timeline.body).toContainText('checkout');
    await expect(editor.toast('only text from the server')).toBeHidden();
  });

  test('a bad OTLP address spares the running proxy, and a good one gets spans with no content', async () => {
    const { editor } = sitting();
    const before = (await live())!;
    const restartWith = async (address: string) => {
      await editor.clearToasts();
      editor.setSetting('tokenscope.proxy.otlp', address);
      await editor.toast('applies when the proxy starts').getByRole('button', { name: 'Restart' }).click();
    };
    await restartWith('collector');
    await expect(editor.toast('tokenscope.proxy.otlp must be')).toBeVisible();
    expect((await live())?.pid).toBe(before.pid);

    const receiver = await startReceiver();
    await restartWith(receiver.url);
    await expect.poll(async () => (await live())?.pid ?? before.pid).not.toBe(before.pid);
    await runAgent(editor.address);
    await expect.poll(() => receiver.spans().length).toBe(1);
    expect(receiver.bytes()).not.toContain('checkout');
  });
}
