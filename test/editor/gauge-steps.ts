import { test } from 'vitest';
import type { Relay } from '../support/relay';
import { scriptedRequest } from '../support/scripted-model';
import { expect, type Workbench } from './workbench';

export function gaugeSteps(sitting: () => { editor: Workbench; relay: Relay }) {
  test('the gauge follows a long prompt, warns, and leads to the slowest turn', async () => {
    const { editor, relay } = sitting();
    const item = editor.page.locator('.part.statusbar');
    const gauge = editor.webview().getByRole('region', { name: 'Gauge' });
    const ask = async (content: string, headers = {}) => {
      const body = JSON.stringify(scriptedRequest({ messages: [{ role: 'user', content }] }));
      await (await fetch(`${editor.address}/chat/completions`, { method: 'POST', body, headers })).text();
    };
    await editor.page.setViewportSize({ width: 1366, height: 768 });
    await editor.connect(relay.url);
    await expect(editor.timeline.body).toContainText('No turns yet');
    await editor.clearToasts();
    await ask('Before');

    relay.hold({ progress: true });
    relay.release(1);
    const long = ask('x'.repeat(7000), { 'x-stainless-timeout': '3' });
    await expect(item).toContainText(/of 8.2K, nearly full.*reading the prompt 2\d%.*the agent hangs up/s);
    await expect(gauge).toContainText(/Reading the prompt 2\d%.*Context 7.\dK of 8.2K/);
    await editor.screenshot('gauge-reading');
    relay.release();
    await long;
    await ask('After');

    await expect(gauge.locator('.time-shown')).toHaveAttribute('title', /^Turn 3/);
    await gauge.getByRole('button', { name: 'Go to the slowest, turn 2' }).click();
    await expect(gauge.locator('.time-shown')).toHaveAttribute('title', /^Turn 2: .* reading anew/);
    await expect(item).toContainText(/context \d+ of 8.2K/);
    await expect(item).not.toContainText('reading');
    await editor.screenshot('gauge-chart');
  });
}
