import { expect as base } from '@playwright/test';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'vitest';
import { Transcript } from '../../src/storage/reading/transcript';
import { header, recordLine } from '../../src/trace/records';
import { gzipSync } from 'node:zlib';
import { scratchDir } from '../support/files';
import { describeWith } from '../support/programs';
import { END, tokenRecords } from '../view/turns';
import { useTimeline } from './harness';

const expect = base.configure({ timeout: 6_000 });

describeWith(['chromium'], 'a capture that loses turns', () => {
  const { openHosted } = useTimeline();

  it('keeps the turn on show, its selection, its search and its actions', async () => {
    const folder = scratchDir();
    const fileOf = (name: string) => join(folder, `${name}.tokens.jsonl`);
    for (const name of ['a', 'b', 'c', 'd'])
      writeFileSync(
        fileOf(name),
        [header('import'), ...tokenRecords(['turn', ` ${name}`]), END].map(recordLine).join(''),
      );
    const transcript = Transcript.open(folder, { follow: false });
    const { page, session, received, tell } = await openHosted(transcript);
    const selected = page.getByRole('listbox', { name: 'Tokens' }).getByRole('option', { selected: true });
    function remove(name: string) {
      rmSync(fileOf(name));
      transcript.poll();
      session.refresh();
    }
    await expect(page.getByRole('navigation')).toContainText('of 4');
    await page.getByRole('searchbox').fill('turn');
    await expect(page.getByRole('search')).toContainText('4 of 4');
    session.reveal('c', 1);
    await expect(selected).toContainText('c');

    remove('a');
    await expect(page.getByRole('navigation')).toContainText('of 3');
    await expect(page.getByRole('combobox', { name: 'Turn' })).toHaveValue('1');
    await expect(selected).toContainText('c');
    await page.getByRole('searchbox').press('Enter');
    await expect(page.getByRole('search')).toContainText('3 of 3');
    await page.getByRole('button', { name: 'Previous turn' }).click();
    await expect(page.getByRole('combobox', { name: 'Turn' })).toHaveValue('1');

    writeFileSync(`${fileOf('c')}.gz`, gzipSync(readFileSync(fileOf('c'))));
    remove('c');
    remove('b');
    await expect(page.getByRole('navigation')).toContainText('of 2');
    await tell({ type: 'host', state: { actions: ['compare'], tasks: [] } });
    await tell({ type: 'invoke', action: 'compare' });
    await expect.poll(() => received).toContainEqual(expect.objectContaining({ command: 'act', turn: 'c' }));

    rmSync(`${fileOf('c')}.gz`);
    transcript.poll();
    session.refresh();
    await expect(page.getByText('That turn is no longer there. This is the newest.').first()).toBeVisible();
  });
});
