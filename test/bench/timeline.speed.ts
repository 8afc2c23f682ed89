import { appendFileSync, copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { expect, startWorkbench, type Workbench } from '../editor/workbench';
import { scratchDir } from '../support/files';
import { describeWith } from '../support/programs';
import { installProbes } from './editor-probes';
import { figure, median } from './figures';
import { writeLongRun } from './long-run';
import { writeCapture, writeTrace } from './traces';

const DAY = 100_000;
const RUNS = 3;
const WATCH_MS = 4000;
const TOKENS_PER_MS = 1;
const SCROLL_PIXELS_PER_FRAME = 48;
const percent = (share: number) => `${(share * 100).toFixed(1)}%`;

describeWith(['code-server', 'chromium'], 'the timeline in the editor', () => {
  let editor: Workbench;
  let probes: Awaited<ReturnType<typeof installProbes>>;

  beforeAll(async () => {
    editor = await startWorkbench();
    copyFileSync(join(ROOT, 'media/demo/dot-prefix.tokens.jsonl'), join(editor.folder, 'demo.tokens.jsonl'));
    writeTrace(join(editor.folder, 'day.tokens.jsonl'), DAY);
    writeCapture(join(editor.captures, 'day'), DAY / 100);
    probes = await installProbes(editor);
  });

  /** Closing the last timeline of a path ends its worker, so each opening starts cold. */
  async function open(name: string): Promise<number> {
    await editor.closeEditors();
    await expect(editor.page.locator('iframe.webview')).toHaveCount(0);
    return probes.firstScreenMs(() =>
      name === 'capture'
        ? editor.runCommand('Tokenscope: Show Timeline')
        : editor.openFile(`${name}.tokens.jsonl`),
    );
  }

  async function watch(what: string, pixelsPerFrame = 0): Promise<void> {
    const frames = probes.frames(WATCH_MS, pixelsPerFrame);
    const pause = await probes.longestHostPauseMs(() => frames);
    const { onTime, filled } = await frames;
    figure(
      what,
      `${percent(onTime)} of frames on time, ${percent(filled)} with text`,
      '95%',
      onTime >= 0.95 && filled >= 0.95,
    );
    figure(`${what}, the host's longest pause`, `${pause.toFixed(0)} ms`, '50 ms', pause < 50);
  }

  test('first screen', async () => {
    await open('demo');
    const times = { demo: [] as number[], day: [] as number[], capture: [] as number[] };
    for (let run = 0; run < RUNS; run++)
      for (const [name, list] of Object.entries(times)) list.push(await open(name));
    const demo = median(times.demo);
    for (const [what, list] of [
      ['a 100,000-token turn', times.day],
      ['a 1,000-turn capture', times.capture],
    ] as const) {
      const ms = median(list);
      figure(
        `first screen of ${what}`,
        `${ms} ms, ${(ms / demo).toFixed(1)}× the demo (${demo} ms)`,
        '3×',
        ms <= 3 * demo,
      );
    }
  });

  test('a long run', async () => {
    const capture = writeLongRun(join(editor.captures, 'long'));
    await open('demo');
    const times = { demo: [] as number[], capture: [] as number[] };
    for (let run = 0; run < RUNS; run++)
      for (const [name, list] of Object.entries(times)) list.push(await open(name));
    await expect(editor.timeline.run).toContainText('300 turns');
    const [demo, ms] = [median(times.demo), median(times.capture)];
    const measured = `${ms} ms, ${(ms / demo).toFixed(1)}× the demo (${demo} ms)`;
    figure('first screen of 300 turns with a 500 KB history', measured, '2×', ms <= 2 * demo);
    rmSync(capture, { recursive: true });
  });

  test('scrolling', async () => {
    await open('day');
    await expect(editor.timeline.header).toContainText('Ended');
    await watch('scrolling 100,000 tokens', SCROLL_PIXELS_PER_FRAME);
    expect(
      await editor.timeline.flow.locator('.scroller').evaluate((list) => list.scrollTop),
    ).toBeGreaterThan(1000);
  });

  test.each([
    ['a new turn', 300, 1],
    ['an argument of 50,000 tokens', 50_000, 1],
    ['a turn of 50,000 tokens in 500 calls', 50_000, 600],
  ])('streaming into %s', async (what, before, calls) => {
    const whole = writeTrace(join(scratchDir(), 'whole'), before + 10_000, calls);
    const lines = readFileSync(whole, 'utf8').split(/(?<=\n)/);
    rmSync(whole);
    const name = `live-${before}-${calls}`;
    const path = join(editor.folder, `${name}.tokens.jsonl`);
    const first = lines.findIndex((line) => line.includes(`"predicted_n":${before + 20},`));
    writeFileSync(path, lines.slice(0, first).join(''));
    await open(name);
    await expect(editor.timeline.header).toContainText('Live');

    const start = performance.now();
    let [written, streaming] = [first, true];
    const stream = (async () => {
      while (streaming) {
        const due = Math.min(
          lines.length - 2,
          first + Math.floor((performance.now() - start) * TOKENS_PER_MS),
        );
        appendFileSync(path, lines.slice(written, (written = due)).join(''));
        await sleep(5);
      }
    })();
    await watch(`streaming into ${what}`);
    const shown = Number(
      /([\d,]+) tokens/.exec(await editor.timeline.header.innerText())![1]!.replaceAll(',', ''),
    );
    streaming = false;
    await stream;
    // Frames are easily on time in a view that has stopped following.
    const lag = Math.max(0, written - first - (shown - before - 20)) / TOKENS_PER_MS;
    figure(`streaming into ${what}, the view's lag`, `${lag} ms`, '500 ms', lag < 500);
    await expect(editor.webview().getByText('Follow the stream')).toHaveCount(0);
  });
});
