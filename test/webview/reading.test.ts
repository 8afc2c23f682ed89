import { expect as base } from '@playwright/test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'vitest';
import { Transcript } from '../../src/storage/reading/transcript';
import { writeTrace } from '../bench/traces';
import { scratchDir } from '../support/files';
import { describeWith } from '../support/programs';
import { useTimeline } from './harness';

const expect = base.configure({ timeout: 20_000 });

describeWith(['chromium'], 'a file that is read in slices', () => {
  const { openHosted } = useTimeline();

  async function open({ ended = true } = {}) {
    const file = writeTrace(join(scratchDir(), 'long.tokens.jsonl'), 3000);
    if (!ended) writeFileSync(file, readFileSync(file, 'utf8').replace(/.*"type":"end".*\n/, ''));
    const transcript = Transcript.open(file, { sliceMs: 0 });
    const { page, session } = await openHosted(transcript);
    const token = (index: number) => page.locator(`[data-token="${index}"]`).first();
    await expect(token(10)).toBeInViewport();
    await expect(page.locator('header')).toContainText('Reading…');
    function readOn() {
      while (transcript.isReading) transcript.poll();
      session.refresh();
    }
    return { page, session, token, readOn };
  }

  it('is not called clean before its end, and stays at its start', async () => {
    const { page, token, readOn } = await open();
    await expect(page.getByText('No errors or warnings')).toHaveCount(0);
    readOn();
    await expect(page.getByRole('region', { name: 'Findings' })).toContainText(
      'No errors or warnings in what could be checked',
    );
    await expect(token(10)).toBeInViewport();
  });

  it('goes to a token that was asked for before it had been read', async () => {
    const { page, session, token, readOn } = await open();
    session.reveal('long', 2000);
    await expect(page.getByRole('slider', { name: 'Position' })).toHaveAttribute('aria-valuenow', '2000');
    readOn();
    await expect(token(2000)).toBeInViewport();
  });

  it('follows a turn that turns out to be live', async () => {
    const { page, token, readOn } = await open({ ended: false });
    readOn();
    await expect(page.locator('header')).toContainText('Live');
    await expect(token(2990)).toBeInViewport();
  });
});
