import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, test } from 'vitest';
import { sendRequest } from '../../src/exchange/send';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { type Relay, startRelay } from '../support/relay';
import { scriptedRequest } from '../support/scripted-model';
import { expect, runAgent, startWorkbench, type Workbench } from './workbench';

// The tests are one sitting, in order, since each start of the editor is slow.
describeWith(['code-server', 'chromium', 'llama-7423'], 'asking a stock server again', () => {
  let editor: Workbench;
  let relay: Relay;
  let joined: string;
  const button = (name: string | RegExp) => editor.webview().getByRole('button', { name });
  const task = () => editor.webview().getByRole('region', { name: 'Task' });
  const experiment = (name: string) => editor.webview().getByRole('article', { name });

  beforeAll(async () => {
    const server = await startLlamaServer({ build: 7423, script: 'prefers-compact' });
    relay = await startRelay(server.url);
    const body = JSON.stringify(scriptedRequest());
    const sent = await sendRequest({ upstream: { url: server.url }, body, out: { dir: scratchDir() } });
    joined = readFileSync(sent, 'utf8').repeat(2);
    editor = await startWorkbench({
      files: {
        'joined.tokens.jsonl': joined,
        'anything.gbnf': 'root ::= character*\ncharacter ::= .\n',
        'request.json': body,
      },
    });
  });

  test('with no connection it offers Connect, and a file of several turns gets a copy', async () => {
    await editor.openFile('joined.tokens.jsonl');
    await button('Prove it').click();
    await editor.toast('asks the model again').getByRole('button', { name: 'Connect' }).click();
    await editor.prompt('Connect to llama-server');
    await editor.answer(relay.url);
    await expect(editor.page.locator('.tab.active')).toContainText('joined (copy)');
    await expect(experiment('Proof')).toContainText('Cause: grammar');
    expect(readFileSync(join(editor.folder, 'joined.tokens.jsonl'), 'utf8')).toBe(joined);
    await editor.closeEditors();
  });

  test('the demo’s grammar opens at the place of its fault', async () => {
    await editor.runCommand('Tokenscope: Try the Demo');
    // A click before the run has opened on its fault would keep the last turn on show.
    await expect(editor.timeline.findings).toContainText('stray');
    await editor.webview().getByRole('tab', { name: 'Grammar' }).click();
    await expect(
      editor.webview().getByRole('document', { name: 'The ' }).locator('mark').first(),
    ).toBeInViewport();
    await editor.clearToasts();
    await editor.screenshot('grammar');
    await editor.closeEditors();
  });

  test('recovery can be cancelled, and gives way to the agent', async () => {
    await runAgent(editor.address);
    await editor.showSideBar();
    await editor.status.click();
    await expect(editor.timeline.findings).toContainText(/withheld \d+ tokens.*uses its cache/);
    await editor.timeline.gaps.first().click();
    await expect(editor.timeline.inspector).toContainText('did not send their tokens');
    await editor.screenshot('gap');

    relay.stall('/v1/completions');
    await button('Recover tokens').click();
    await expect(task()).toContainText('Recovering tokens');
    await editor.screenshot('progress');
    await button('Cancel').click();
    await expect(task()).toBeEmpty();

    await button('Recover tokens').click();
    await expect(task()).toContainText('Recovering tokens');
    const agent = runAgent(editor.address);
    await expect(task()).toContainText('gave way');
    await expect(button('Recover tokens')).toBeEnabled();
    relay.stall(null);
    await agent;
    await expect(editor.timeline.gaps.first()).toBeVisible();
  });

  test('recovery fills every gap of the turn', async () => {
    await editor.runCommand('Tokenscope: Recover Withheld Tokens');
    await expect(task()).toContainText(/Recovered/i);
    await expect(editor.timeline.gaps).toHaveCount(0);
    await expect(editor.timeline.header).toContainText('29 tokens');
    await expect(editor.timeline.inspector).toContainText('recovered');
    await editor.screenshot('recovered');
  });

  test('a proof can be cancelled and go on, and blames the grammar that the server hides', async () => {
    await expect(editor.timeline.findings).toContainText('grammar unknown');
    relay.stall('/v1/chat/completions');
    await button('Prove it').click();
    await expect(task()).toContainText('The same request again');
    await button('Cancel').click();
    await expect(experiment('Proof')).toContainText('Unfinished');
    await expect(button('Prove it')).toBeEnabled();
    await editor.screenshot('unfinished');
    relay.stall(null);
    await button('Go on').click();
    await expect(experiment('Proof').first()).toContainText('Cause: grammar');
    await expect(button('Go on')).toBeHidden();
    const runs = experiment('Proof').first().getByRole('listitem');
    await expect(runs).toHaveText([/\.git.*has the fault/, /no fault, odds/, /no fault, odds/]);
    await expect(editor.timeline.findings).toContainText('Cause: grammar, proven');
  });

  test('a candidate branches, by keyboard, and the experiments are in the trace', async () => {
    await editor.timeline.findings.getByRole('button', { name: /stray/ }).click();
    await expect(editor.timeline.inspector).toContainText('97');
    await button(/Branch from/)
      .first()
      .press('Enter');
    await expect(experiment('Branch').getByRole('listitem').last()).toContainText('"git checkout');
    await editor.screenshot('experiments-dark');

    const capture = join(editor.captures, readdirSync(editor.captures)[0]!);
    const trace = readFileSync(join(capture, readdirSync(capture).sort()[0]!), 'utf8');
    expect(trace.match(/"type":"experiment"/g)).toHaveLength(3);
    await editor.setTheme('light');
    await editor.screenshot('experiments-light');
  });

  test('a grammar can be attached, and the prompt is shown', async () => {
    const view = editor.webview();
    await view.getByRole('tab', { name: 'Grammar' }).click();
    await expect(view.getByRole('tabpanel')).toContainText('The grammar is unknown');
    await editor.screenshot('grammar-unknown');
    await button('Attach a .gbnf…').click();
    await editor.prompt('Attach a grammar');
    await editor.page.locator('.quick-input-list').getByText('anything.gbnf').click();
    await expect(view.getByRole('tabpanel')).toContainText('From an attached file');
    await expect(view.getByRole('document', { name: 'The ' })).toContainText('character ::= .');

    await view.getByRole('tab', { name: 'Prompt' }).click();
    await expect(view.getByRole('document', { name: 'The ' })).toContainText(
      scriptedRequest().messages.at(-1).content,
    );
    await editor.screenshot('prompt');
    await view.getByRole('tab', { name: 'Flow' }).click();
  });

  test('Send Request recovers by itself', async () => {
    await editor.openFile('request.json');
    await editor.runCommand('Tokenscope: Send Request');
    await editor.prompt('Send a request');
    await editor.answer('request.json');
    await expect(editor.timeline.turn).toHaveValue('2');
    await expect(editor.timeline.header).toContainText(/Ended\s*29 tokens/);
    await expect(editor.timeline.gaps).toHaveCount(0);
  });

  test('with the setting on, an agent’s turn is recovered with no click', async () => {
    const file = join(editor.userDataDir, 'Machine', 'settings.json');
    const settings = { ...JSON.parse(readFileSync(file, 'utf8')), 'tokenscope.recoverAutomatically': true };
    writeFileSync(file, JSON.stringify(settings));
    await editor.toast('applies when the proxy starts').getByRole('button', { name: 'Restart' }).click();
    await expect(editor.timeline.body).toContainText('No turns yet');
    await runAgent(editor.address);
    await expect(editor.timeline.header).toContainText(/Ended\s*29 tokens/);
    await expect(editor.timeline.gaps).toHaveCount(0);
  });
});
