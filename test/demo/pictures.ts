/** Makes the manual's pictures in a real editor: `npm run pictures`. Each is taken once all that it must show is in sight. */
import type { Locator } from '@playwright/test';
import { join } from 'node:path';
import { beforeAll, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { expect, runAgent, startWorkbench, type Workbench } from '../editor/workbench';
import { startLlamaServer } from '../support/llama-server';
import { chain, loadScript } from '../support/scripted-model';

let editor: Workbench;
const button = (name: string) => editor.webview().getByRole('button', { name, exact: true });
const region = (name: string) => editor.webview().getByRole('region', { name, exact: true });
const band = (name: string) => editor.timeline.flow.getByRole('group', { name, exact: true }).first();
const favourite = () => editor.timeline.inspector.getByRole('row').first();

/** Whether no row of tokens is cut off, as it is for a moment after the inspector opens. */
function rowsFit(): Promise<boolean> {
  return editor.timeline.body.evaluate((body) =>
    [...body.querySelectorAll('.flow-row .cells')].every((row) => row.scrollWidth <= row.clientWidth),
  );
}

async function take(name: string, parts: [Locator, string | RegExp][]) {
  await editor.page.mouse.move(24, 500);
  await expect(editor.toast('')).toHaveCount(0);
  await expect.poll(rowsFit).toBe(true);
  for (const [part, text] of parts) {
    await expect(part).toContainText(text);
    await expect(part).toBeInViewport({ ratio: 0.99 });
  }
  await editor.page.screenshot({ path: join(ROOT, 'media', 'screenshots', `${name}.png`) });
}

beforeAll(async () => {
  editor = await startWorkbench({
    settings: {
      'tokenscope.proxy.guard': 'ask',
      'workbench.colorTheme': 'Default Dark Modern',
      'breadcrumbs.enabled': false,
    },
  });
  await editor.page.setViewportSize({ width: 1366, height: 768 });
  await editor.runCommand('View: Toggle Primary Side Bar Visibility');
  await expect(editor.sideBar).toBeHidden();
  await editor.runCommand('Tokenscope: Try the Demo');
});

test('a fault that reached the agent', async () => {
  await take('timeline', [
    [editor.timeline.turnRow(2), '.git checkout -f'],
    [region('Findings'), 'Wrote .git checkout -f; probably meant git checkout -f.'],
    [editor.timeline.stray, '.'],
    [band('reasoning'), 'Discard local edits'],
    [region('Results'), '.git: command not found'],
    [favourite(), /97.*masked/],
  ]);
});

test('its proof', async () => {
  await button('Show proof').click();
  await button('Close the inspector').click();
  const proof = editor.webview().getByRole('article', { name: 'Proof' });
  await take('proof', [
    [proof.getByText('Cause: grammar'), 'grammar'],
    [proof.getByRole('listitem').first(), 'has the fault'],
    [proof.getByRole('listitem').nth(1), 'no fault'],
  ]);
});

test('a fault being mended', async () => {
  await editor.webview().getByRole('tab', { name: 'Flow' }).click();
  await editor.timeline.turnRow(3).click();
  await take('mended', [
    [region('Guard'), 'Mended: wrote .git checkout -f; the agent got git checkout -f.'],
    [editor.timeline.turnRow(3), 'git checkout -f'],
    [editor.timeline.stray, '.'],
    [band('mended'), 'git checkout -f'],
    [region('Results'), 'Your branch is up to date'],
    [favourite(), /97.*masked/],
  ]);
});

test('a call that waits', async () => {
  const script = loadScript('prefers-compact');
  // The stock script goes on with an emoji, which not every font has.
  Object.assign(script.next, chain(' edits', '</think>'));
  const server = await startLlamaServer({ build: 7423, script, args: ['-v'] });
  await editor.closeEditors();
  await editor.connect(server.url);
  await expect(editor.toast('Connected')).toBeVisible();
  await editor.clearToasts();
  const agent = runAgent(editor.address);
  await expect(button('Take the mend')).toBeEnabled();
  await take('breakpoint', [
    [region('Guard'), /waits for your decision.*Take the mend.*Release.*Edit the value.*Refuse/s],
    [editor.timeline.stray, '.'],
    [band('the mend'), 'git checkout -f'],
    [favourite(), /97.*masked/],
  ]);
  await button('Take the mend').click();
  expect(await agent).toEqual({ command: 'git checkout -f' });
});
