/** Clocks inside a running editor: in its extension host, its window and its webviews. */
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDir } from '../support/files';
import type { Workbench } from '../editor/workbench';

/** At 60 Hz, a frame that comes this long after the last has missed its turn. */
const LATE_FRAME_MS = 25;

const CLICK_PROBE = `addEventListener('pointerdown', () => (window.clickedAt = Date.now()), true);`;

const SCREEN_PROBE = `
;new MutationObserver((_, observer) => {
  if (!document.querySelector('.flow-row .cell')) return;
  observer.disconnect();
  requestAnimationFrame(() => (window.drawnAt = Date.now()));
}).observe(document, { childList: true, subtree: true });`;

/** Writes down how long the event loop was away, between the ticks of a 2 ms timer. */
const hostProbe = (log: string) => `
;{ let last = performance.now(), longest = 0;
setInterval(() => { const now = performance.now(); longest = Math.max(longest, now - last); last = now; }, 2);
setInterval(() => { require('node:fs').appendFile(${JSON.stringify(log)}, longest + '\\n', () => {}); longest = 0; }, 100); }`;

/** The probes are appended to the copy of the extension that this editor has installed. */
export async function installProbes(editor: Workbench) {
  const log = join(scratchDir(), 'pauses.txt');
  const extensions = join(editor.userDataDir, '..', 'extensions');
  const installed = join(
    extensions,
    readdirSync(extensions).find((name) => name.startsWith('tokenscope'))!,
  );
  const { main } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  appendFileSync(join(installed, main), hostProbe(log));
  appendFileSync(join(installed, 'dist', 'webview.js'), SCREEN_PROBE);
  await editor.page.addInitScript(CLICK_PROBE);
  await editor.reload();
  await editor.status.waitFor();

  return {
    /** From the click in the palette to the frame that has the first tokens. */
    async firstScreenMs(open: () => Promise<void>): Promise<number> {
      await open();
      await editor.timeline.flow.locator('.cell').first().waitFor();
      const drawnAt = await editor.timeline.body.evaluate(
        () =>
          new Promise<number>((done) => requestAnimationFrame(() => done(Reflect.get(window, 'drawnAt')))),
      );
      if (!Number.isFinite(drawnAt)) throw new Error("The timeline's probe did not run.");
      return drawnAt - (await editor.page.evaluate<number>('window.clickedAt'));
    },

    async longestHostPauseMs(work: () => Promise<unknown>): Promise<number> {
      writeFileSync(log, '');
      await work();
      const pauses = readFileSync(log, 'utf8').split('\n').filter(Boolean).map(Number);
      if (pauses.length === 0) throw new Error("The extension host's probe did not run.");
      return Math.max(...pauses);
    },

    /** The shares of frames that were on time, and that had text in the middle of the list. */
    frames(durationMs: number, pixelsPerFrame = 0) {
      return editor.timeline.flow.locator('.scroller').evaluate(
        async (scroller, [duration, pixels, late]) => {
          const start = await new Promise<number>(requestAnimationFrame);
          let [last, count, onTime, filled] = [start, 0, 0, 0];
          while (last - start < duration) {
            if (pixels > 0) scroller.scrollTop += pixels;
            const now = await new Promise<number>(requestAnimationFrame);
            const slots = scroller.querySelectorAll('.row-slot');
            count++;
            if (now - last < late) onTime++;
            if (slots[slots.length >> 1]?.firstChild) filled++;
            last = now;
          }
          return { onTime: onTime / count, filled: filled / count };
        },
        [durationMs, pixelsPerFrame, LATE_FRAME_MS] as const,
      );
    },
  };
}
