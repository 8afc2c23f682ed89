/** From a click or a key in the editor to its result on show, on a short run and on a long one. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { expect, startWorkbench, type Workbench } from '../editor/workbench';
import { describeWith } from '../support/programs';
import { figure } from './figures';
import { writeLongRun } from './long-run';

const SIZES = [2, 240];

async function timeActions(editor: Workbench, turns: number) {
  const capture = writeLongRun(join(editor.captures, `run-${turns}`), { turns });
  const { timeline } = editor;
  const view = editor.webview();
  const ms = new Map<string, number>();
  // Playwright's own assertions look again only after growing pauses.
  async function time(name: string, act: () => Promise<unknown>, isDone: () => Promise<boolean>) {
    const started = performance.now();
    await act();
    await expect.poll(isDone, { intervals: [10], timeout: 20_000, message: name }).toBe(true);
    ms.set(name, Math.round(performance.now() - started));
  }
  // A frame is detached when another webview takes its place.
  const has = (part, text: RegExp) => async () =>
    text.test((await part.allInnerTexts().catch(() => [])).join());
  const tab = (name: string) => () => view.getByRole('tab', { name }).click();

  await time(
    'Open, until every turn is checked',
    () => editor.runCommand('Tokenscope: Show Timeline'),
    has(timeline.run, new RegExp(`${turns} of ${turns} calls`)),
  );
  await time(
    'Go to another turn',
    () => timeline.turnRow(2).click({ position: { x: 60, y: 8 } }),
    has(timeline.findings, /4 faults in this turn/),
  );
  await time('The Prompt tab', tab('Prompt'), has(view.getByRole('tabpanel'), /im_start/));
  await time('The Grammar tab', tab('Grammar'), has(view.getByRole('tabpanel'), /::=/));
  await tab('Flow')();
  await time(
    'Search every turn',
    () => view.getByRole('searchbox').fill('checkout'),
    has(view.getByRole('search'), new RegExp(`of ${turns}\\b`)),
  );
  await time(
    'Export report',
    () => timeline.findings.getByRole('button', { name: 'Export report' }).first().click(),
    has(view.getByRole('status'), /The zip is written/),
  );
  await editor.closeEditors();
  rmSync(capture, { recursive: true });
  return ms;
}

describeWith(['code-server', 'chromium'], 'actions in the editor', () => {
  test('on a short run and a long one', async () => {
    const editor = await startWorkbench();
    const [short, long] = [await timeActions(editor, SIZES[0]), await timeActions(editor, SIZES[1])];
    for (const [name, ms] of long)
      figure(
        name,
        `${short.get(name)} ms for ${SIZES[0]} turns, ${ms} ms for ${SIZES[1]}`,
        '2 s',
        ms <= 2000,
      );
  });
});
