import { expect as base } from '@playwright/test';
import { it } from 'vitest';
import type { TraceRecord } from '../../src/trace/records';
import { describeWith } from '../support/programs';
import { demoRecords } from '../view/demo';
import { KIMI_CALL, kimiMessage, parsedAs, sourceOf, turnOf } from '../view/turns';
import { useTimeline } from './harness';

const expect = base.configure({ timeout: 20_000 });

describeWith(['chromium'], 'raw beside parsed, in the plain page', () => {
  const { openPage } = useTimeline();

  async function open(records: TraceRecord[]) {
    const page = await openPage(sourceOf(turnOf(records)));
    await page.getByRole('tab', { name: 'Raw beside parsed' }).click();
    const region = (name: string) => page.getByRole('region', { name });
    return {
      page,
      raw: region('The model wrote'),
      parsed: region('The client got'),
      deltas: region('Deltas'),
    };
  }

  it('scrolls both sides of a huge turn to the difference, and draws only a screen', async () => {
    const thoughts = Array.from({ length: 50_000 }, (_, at) => ` w${at}`);
    const message = {
      ...kimiMessage('{"command":"<b>","env":{"N":12}}'),
      reasoning_content: thoughts.join(''),
    };
    const { page, raw, parsed } = await open(
      parsedAs(['<think>', ...thoughts, ...KIMI_CALL.slice(3)], message),
    );
    await expect(raw.locator('mark').first()).toBeInViewport();
    await expect(parsed.locator('mark')).toHaveText('<b>');
    await expect(parsed).toContainText('ID functions.run:0');
    expect(await page.locator('.text-row').count()).toBeLessThan(100);
  });

  it("labels implied text, and selects a delta's token", async () => {
    const { page, raw, deltas } = await open(demoRecords());
    await expect(raw).toContainText('italics are inferred');
    await expect(raw.locator('mark')).toHaveCount(0);
    const delta = deltas.getByRole('button', { name: /token #/ }).first();
    const [number] = /#\d+/.exec(await delta.innerText())!;
    await delta.click();
    await expect(page.getByRole('heading', { level: 2 })).toHaveText(`Token ${number}`);
  });

  it('says that a side is unknown', async () => {
    const { raw, parsed } = await open([{ type: 'text', text: 'Hello' }]);
    await expect(raw).toContainText('Hello');
    await expect(parsed).toContainText('Unknown.');
  });
});
