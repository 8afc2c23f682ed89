import { expect } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { DIST } from '../../scripts/paths';
import { buildReport } from '../../src/report/report';
import { analysisOf, kimiSteps, MACHINE, streamedTurn, vocabulary } from '../report/harness';
import { describeWith } from '../support/programs';
import { END } from '../support/turns';
import { useTimeline } from './harness';

const HOSTILE = [
  '</script><img src=x onerror="window.ran=1">',
  '<!--<script>',
  '`a|b`',
  '$(id)',
  '\u202Egnp.exe\u200F',
];

function turnWith(pieces: string[]) {
  const escaped = pieces.map((piece) => JSON.stringify(piece).slice(1, -1));
  return streamedTurn({
    request: { model: pieces.join(''), messages: [{ role: 'user', content: pieces.join('') }] },
    steps: kimiSteps(pieces, ['{"command":"', '.git ', ...escaped, '"}']),
    idOf: vocabulary().idOf,
    records: [{ type: 'server', flavor: 'fork', model: pieces.join('') }],
  });
}

describeWith(['chromium'], 'a report’s page', () => {
  const { openHtml } = useTimeline();

  async function openReport(analysis: ReturnType<typeof analysisOf>, options = {}) {
    const asset = (name: string) => readFileSync(join(DIST, name), 'utf8');
    const assets = { script: asset('webview.js'), style: asset('webview.css') };
    const { files } = await buildReport(
      analysis,
      analysis.result(),
      { full: true, ...options },
      { machine: MACHINE, assets },
    );
    return openHtml(files.find(({ name }) => name === 'timeline.html')!.text, { offline: true });
  }

  test('markup and right-to-left marks stay text in every tab', async () => {
    const page = await openReport(turnWith(HOSTILE));
    await expect(page.getByRole('listbox')).toContainText('</script><img');
    await expect(page.getByRole('listbox')).toContainText('U+202Egnp.exeU+200F');
    const tabs = await page.getByRole('tab').all();
    expect(tabs.length).toBeGreaterThan(2);
    for (const tab of tabs) {
      await tab.click();
      await expect(tab).toHaveAttribute('aria-selected', 'true');
      expect(await page.locator('#root').textContent()).not.toMatch(/[\u202E\u200F]/);
      await expect(page.locator('img, #root script')).toHaveCount(0);
    }
    expect(await page.evaluate('window.ran')).toBeUndefined();
  });

  test('a redacted token says so, though it has no text left', async () => {
    const page = await openReport(turnWith(['Blue', 'bi', 'rd']), { texts: ['Bluebird'] });
    await expect(page.getByRole('listbox')).toContainText(/REDACTED_\w+░░/);
    await page.getByRole('listbox').getByText('░').first().click();
    const inspector = page.getByRole('complementary', { name: 'Inspector' });
    await expect(inspector).toContainText('held private text');
    await expect(inspector).not.toContainText('Probability');
  });

  test('the inspector names the token that the server says was refused', async () => {
    const token = { type: 'token', index: 0, origin: 'observed', id: 7, piece: 'yes' };
    const page = await openReport(analysisOf([{ ...token, refused: { id: 9, piece: 'no' } }, END]));
    await page.getByRole('listbox').getByText('yes').click();
    await expect(page.getByRole('group', { name: 'Refused token' })).toContainText('no (ID 9)');
  });
});
