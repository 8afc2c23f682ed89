/** A new user's first minutes. `npm test` also runs this file on the oldest supported editor. */
import { beforeAll, test } from 'vitest';
import { describeWith } from '../support/programs';
import { expect, startWorkbench, type Workbench } from './workbench';

describeWith(['code-server', 'chromium'], 'a newly installed extension', () => {
  let editor: Workbench;
  const step = (id: string) => editor.page.locator(`.getting-started-step[data-step-id$="#${id}"]`);

  async function openWalkthrough() {
    await editor.runCommand('Welcome: Open Walkthrough...');
    await expect(editor.page.locator('.quick-input-list')).toContainText('Get started with Tokenscope');
    await editor.answer('Get started with Tokenscope');
  }

  beforeAll(async () => {
    editor = await startWorkbench();
  });

  test('has a page with its icon, and no image or link that needs the web', async () => {
    await editor.page.getByRole('tab', { name: /^Extensions/ }).click();
    await editor.page.locator('.extension-list-item').filter({ hasText: 'Tokenscope' }).first().click();
    await expect(editor.webview().locator('body')).toContainText('Watch your agent');
    await expect(editor.webview().locator('img, p a, td a, li a')).toHaveCount(0);
    await expect(editor.page.locator('.extension-editor img.icon').first()).toHaveJSProperty(
      'naturalWidth',
      256,
    );
    await editor.screenshot('extension-page');
    await editor.closeEditors();
  });

  test('has a walkthrough with a picture for each step', async () => {
    await openWalkthrough();
    const pictures = {
      finding: 'masked',
      connect: 'Your agent',
      prove: 'no grammar',
      export: 'reproduce.sh',
      demo: 'stray dot',
    };
    for (const [id, text] of Object.entries(pictures)) {
      await step(id).locator('.step-title').click();
      await expect(editor.webview().locator('svg')).toContainText(text);
      await editor.screenshot(`walkthrough-${id}`);
    }
    // The editor drops `style` attributes, which would leave the picture black.
    const caption = editor.webview().locator('svg text').last();
    await expect(caption).toHaveCSS('fill', 'rgb(204, 204, 204)');
    await editor.setTheme('light');
    await expect(caption).toHaveCSS('fill', 'rgb(59, 59, 59)');
    await editor.screenshot('walkthrough-light');
    await editor.closeEditors();
  });

  test('leads from the demo to a report, and ticks those steps', async () => {
    await openWalkthrough();
    await step('demo').getByRole('button', { name: 'Try the Demo' }).click();
    // The timeline opens beside the walkthrough, whose picture is a webview too.
    const strays = () =>
      Promise.all(
        editor.page.frames().map((frame) =>
          frame
            .locator('mark.stray')
            .count()
            .catch(() => 0),
        ),
      );
    await expect.poll(async () => (await strays()).some(Boolean)).toBe(true);
    await step('export').locator('.step-title').click();
    await step('export').getByRole('button', { name: 'Export Report' }).click();
    await expect(editor.page.locator('.tab').filter({ hasText: /report/i })).toBeVisible();
    await editor.closeEditors();
    await openWalkthrough();
    for (const id of ['demo', 'export']) await expect(step(id).locator('.codicon.complete')).toBeVisible();
    await expect(step('prove').locator('.codicon.complete')).toHaveCount(0);
  });
});
