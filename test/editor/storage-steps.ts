/** Pausing, a full disk, the budget and deletion. They go on in live.test.ts's editor, to spare a start. */
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { pauseProxy, proxyStatus } from '../../src/proxy/control/client';
import { isKept, setKept } from '../../src/storage/captures/kept';
import { currentPath, isRecordedTurn } from '../../src/storage/captures/names';
import { tidyCapture } from '../../src/storage/captures/tidy';
import { compact, expectWhole, TRACES } from '../storage/captures/compacted';
import { captureIn, noteLine, TRACE, turnIn } from '../storage/captures/turns';
import { expect, runAgent, type Workbench } from './workbench';

const DOTTED = { command: '.git checkout -f' };
const turnsIn = (folder: string) => readdirSync(folder).filter(isRecordedTurn).sort();
/** About 0.7 MB once compressed. */
const largeTurn = () => TRACE + noteLine(randomBytes(700_000).toString('base64'));

export function storageSteps(sitting: () => { editor: Workbench; server: string }): void {
  const live = async () => (await proxyStatus(sitting().editor.port))!;
  const dialog = () => sitting().editor.page.locator('.monaco-dialog-box');

  const choose = (row: string | RegExp, title: string) => sitting().editor.chooseInMenu(row, title);

  test('a capture is compressed once its proxy ends, and its timeline goes on', async () => {
    const { editor } = sitting();
    const folder = join(editor.captures, readdirSync(editor.captures)[0]!);
    await expect.poll(() => turnsIn(folder).map((name) => name.endsWith('.gz'))).toEqual([true, true, true]);
    await editor.timeline.turn.selectOption('0');
    await expect(editor.timeline.stray).toHaveText('.');
  });

  test('while recording is paused the agent is served, and nothing is written', async () => {
    const { editor, server } = sitting();
    await editor.connect(server);
    await expect(editor.status).toContainText('0 findings');
    await editor.runCommand('Tokenscope: Pause Recording');
    await expect(editor.status).toContainText('recording paused');
    expect(await runAgent(editor.address)).toEqual(DOTTED);
    expect(turnsIn((await live()).out)).toEqual([]);
    await editor.clearToasts();
    await editor.screenshot('paused');
    await editor.status.hover();
    const tooltip = editor.page.locator('.monaco-hover').filter({ hasText: 'are not recorded' });
    await expect(tooltip).toContainText(editor.address);
    await expect(tooltip.locator('a').first()).toHaveText('Copy agent recipe');
    await editor.status.click();
    await expect(editor.status).toContainText('0 findings');
    await runAgent(editor.address);
    await expect(editor.status).toContainText('1 finding');
  });

  test('a pause from elsewhere shows with no request from the agent', async () => {
    const { editor } = sitting();
    await pauseProxy(editor.port, true);
    await expect(editor.status).toContainText('recording paused');
    await pauseProxy(editor.port, false);
    await expect(editor.status).toContainText('1 finding');
  });

  test('Keep marks a turn, and so does an export, also of a compressed turn', async () => {
    const { editor } = sitting();
    const { out } = await live();
    const file = join(out, turnsIn(out)[0]!);
    const star = editor.timeline.run.getByRole('button', { name: 'Keep turn 1', pressed: true });
    await editor.chooseForTurn(1, 'Keep Turn');
    await expect(star).toBeVisible();
    expect(isKept(file)).toBe(true);
    await editor.screenshot('kept');
    await star.click();
    await expect(star).toHaveCount(0);

    await editor.closeEditors();
    await editor.openFile(file);
    await expect(editor.timeline.stray).toHaveText('.');
    expect((await tidyCapture(out, { olderThanMs: 0 })).compressed).toEqual([file]);
    await expect(editor.page.locator('.tab')).toHaveText([/\.gz/]);
    await expect(editor.timeline.stray).toHaveText('.');
    await editor.runCommand('Tokenscope: Export Report');
    await expect(editor.webview().getByRole('status')).toContainText(/zip|reproduced/);
    await editor.closeEditors();
    await editor.row('recording').click();
    await expect(star).toBeVisible();

    await editor.chooseInMore('Save turn as…');
    await editor.prompt('Save the whole turn');
    await editor.page.keyboard.press('Enter');
    await expect.poll(() => existsSync(join(editor.folder, 'turn.tokens.jsonl'))).toBe(true);
    expect(readFileSync(join(editor.folder, 'turn.tokens.jsonl'), 'utf8')).toContain('"type":"request"');
  });

  test('Compact Capture shares what the turns of the live capture repeat, and they still open', async () => {
    const { editor } = sitting();
    const { out } = await live();
    const before = turnsIn(out).length;
    const rules = { role: 'system', content: randomBytes(1000).toString('hex') };
    const padding = { metadata: { notes: randomBytes(20_000).toString('hex') } };
    for (const content of ['Tidy up.', 'Tidy up again.'])
      await runAgent(editor.address, { ...padding, messages: [rules, { role: 'user', content }] });
    await expect(editor.row(`${before + 2} turns`).first()).toBeVisible();
    await expect.poll(async () => (await live()).activeTurns).toBe(0);
    await choose('recording', 'Compact Capture');
    await expect(editor.toast(/Compacted [1-9]\d* of \d+ turns/)).toBeVisible();
    expect(readdirSync(join(out, 'shared-parts'))).not.toEqual([]);
    await editor.timeline.turnRow(before + 1).click();
    await expect(editor.timeline.turn).toHaveValue(String(before));
    await expect(editor.timeline.stray).toHaveText('.');
    await editor.clearToasts();
    await editor.closeEditors();
  });

  // A limit on the size of its files fails the proxy's writes as a full disk does, and needs no privilege.
  test.runIf(process.platform === 'linux')(
    'a full disk is reported, and the agent is still served',
    async () => {
      const { editor } = sitting();
      const { pid } = await live();
      const limit = (size: string) => execFileSync('prlimit', ['--pid', String(pid), `--fsize=${size}:`]);
      limit('4000');
      expect(await runAgent(editor.address)).toEqual(DOTTED);
      await expect(editor.toast('could not be recorded')).toContainText('still served');
      await expect(editor.status).toContainText('recording problem');
      await editor.screenshot('disk-full');
      limit('unlimited');
      await runAgent(editor.address);
      await expect(editor.status).not.toContainText('problem');
      await editor.clearToasts();
    },
  );

  test('the budget holds during a capture, and says when kept turns exceed it', async () => {
    const { editor } = sitting();
    const old = captureIn(editor.captures);
    const kept = [turnIn(old, 1, largeTurn()), turnIn(old, 2, largeTurn())];
    for (const file of kept) await setKept(file, true);
    const setBudget = (megabytes: number) =>
      editor.setSetting('tokenscope.captures.budgetMegabytes', megabytes);
    const gone = (file: string) =>
      expect.poll(() => existsSync(currentPath(file)), { timeout: 90_000 }).toBe(false);
    const first = turnIn(old, 3, largeTurn());
    setBudget(2);
    await gone(first);
    const second = turnIn(old, 4, largeTurn());
    await runAgent(editor.address);
    await gone(second);

    setBudget(1);
    await expect(editor.toast('Kept turns alone')).toContainText('budget of 1 MB', { timeout: 90_000 });
    expect(turnsIn(old)).toHaveLength(2);
    await editor.screenshot('over-budget');
    setBudget(0);
    await editor.clearToasts();
  });

  test('text that a moved turn may need outlasts its capture, until the user has seen its size', async () => {
    const { editor } = sitting();
    const folder = captureIn(editor.captures, 2).replace(/8080$/, '8081');
    renameSync(captureIn(editor.captures, 2), folder);
    const files = [0, 1].map((second) => turnIn(folder, second, TRACES[0]));
    await compact(folder);
    await expect.poll(() => files.some((file) => existsSync(file))).toBe(false);
    renameSync(`${files[0]}.gz`, join(editor.folder, 'bug.jsonl.gz'));
    await editor.runCommand('Tokenscope: Remove Unused Text…');
    await expect(editor.toast('No capture holds unused text')).toBeVisible();
    await editor.clearToasts();
    await choose('localhost:8081', 'Delete Capture');
    await dialog().getByRole('button', { name: 'Delete' }).click();
    const offer = editor.toast(/\d+ KB of shared text is used by no turn/);
    await expect(offer).toBeVisible();
    await editor.screenshot('unused-offer');
    await offer.getByRole('button', { name: 'Remove Unused Text…' }).click();
    await expect(dialog()).toContainText(/Remove \d+ KB of unused text from 1 capture/);
    await editor.screenshot('unused-question');
    await dialog().getByRole('button', { name: 'Cancel' }).click();
    renameSync(join(editor.folder, 'bug.jsonl.gz'), join(folder, 'bug.jsonl.gz'));
    expectWhole([join(folder, 'bug.jsonl.gz')], [TRACES[0]]);
    renameSync(join(folder, 'bug.jsonl.gz'), join(editor.folder, 'bug.jsonl.gz'));
    await editor.runCommand('Tokenscope: Remove Unused Text…');
    await dialog().getByRole('button', { name: 'Remove' }).click();
    await expect.poll(() => existsSync(folder)).toBe(false);
    await editor.clearToasts();
  });

  test('deleting asks first, names kept turns, and leaves other files', async () => {
    const { editor } = sitting();
    const { out } = await live();
    const old = captureIn(editor.captures);
    await expect.poll(async () => (await live()).activeTurns).toBe(0);
    await editor.runCommand('Tokenscope: Delete All Captures…');
    await expect(dialog()).toContainText(/3 kept turns.*turn 1 of.*turn 2 of Jan/s);
    await editor.screenshot('delete-all');
    await dialog().getByRole('button', { name: 'Delete All but Kept' }).click();
    await expect.poll(() => [turnsIn(out).length, turnsIn(old).length]).toEqual([1, 2]);

    // The side bar is told last, so the deletion is then over.
    await editor.row('recording · 1 turn').click();
    await editor.chooseForTurn(1, 'Reveal on Disk');
    await expect.poll(editor.clipboard).toBe(join(out, turnsIn(out)[0]!));
    await editor.chooseForTurn(1, 'Delete Turn');
    await expect(dialog()).toContainText('It is a kept turn');
    await dialog().getByRole('button', { name: 'Cancel' }).click();
    expect(turnsIn(out)).toHaveLength(1);
    await editor.timeline.turnRow(1).hover();
    await editor.timeline.run.getByRole('button', { name: 'Delete turn 1' }).click();
    await dialog().getByRole('button', { name: 'Delete' }).click();
    await expect.poll(() => readdirSync(out)).toEqual([]);

    writeFileSync(join(old, 'notes.txt'), 'Mine.');
    await expect(editor.row('recording · 0 turns')).toBeVisible();
    await editor.closeEditors();
    await editor.row('localhost:8080').click();
    await expect(editor.timeline.stray).toHaveText('.');
    await choose('localhost:8080', 'Delete Capture');
    await dialog().getByRole('button', { name: 'Delete' }).click();
    await expect.poll(() => readdirSync(old)).toEqual(['notes.txt']);
    await expect(editor.row('localhost:8080')).toHaveCount(0);
    await expect(editor.page.locator('.tab')).toHaveCount(0);
  });
}
