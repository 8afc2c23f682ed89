import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Analyses } from '../../../src/extension/worker/analysis';
import { scratchDir } from '../../support/files';

/** The real worker cannot be made to hang or crash, so this one does it on request. */
const FAULTY_WORKER = `
const { parentPort } = require('node:worker_threads');
const views = new Set();
setInterval(() => parentPort.postMessage({ type: 'alive' }), 100);
parentPort.on('message', ({ type, view, message }) => {
  if (type === 'open-view') views.add(view);
  if (message === 'hang') for (;;);
  if (message === 'garble') parentPort.postMessage({ type: 'turns', count: -1 });
  if (message === 'crash') throw new Error('broken rule');
  if (type === 'from-view' && views.has(view)) parentPort.postMessage({ type: 'to-view', view, message });
});`;

function openView() {
  const script = join(scratchDir(), 'worker.cjs');
  writeFileSync(script, FAULTY_WORKER);
  const seen = { warnings: [] as string[], echoes: [] as unknown[], resets: 0 };
  const analyses = new Analyses({
    script,
    timeoutSeconds: () => 3,
    warn: (text) => seen.warnings.push(text),
  });
  const lease = analyses.lease('turn.sse', {
    reset: () => seen.resets++,
    toView: (message) => seen.echoes.push(message),
  });
  onTestFinished(() => lease.dispose());
  return { lease, seen };
}

test('a stuck worker is replaced, the user is told, and the view is served again', async () => {
  const { lease, seen } = openView();
  lease.fromView('hang');
  const unanswered = lease.analysis.inRun('turn');
  await expect
    .poll(() => seen.warnings)
    .toEqual([expect.stringMatching(/turn\.sse was stuck for 3 s.*restarted/)]);
  expect(seen.resets).toBe(1);
  expect(await unanswered).toBeUndefined();
  lease.fromView('hello');
  await expect.poll(() => seen.echoes).toEqual(['hello']);
});

test('a worker that fails again stays stopped until the user tries again', async () => {
  const { lease, seen } = openView();
  lease.fromView('garble');
  await expect.poll(() => seen.warnings).toEqual([expect.stringContaining('cannot be read')]);
  lease.fromView('crash');
  await expect.poll(() => lease.analysis.problem).toMatch(/broken rule.*has been stopped/);

  lease.fromView('lost');
  lease.analysis.retry();
  lease.fromView('hello');
  await expect.poll(() => seen.echoes).toEqual(['hello']);
  expect(lease.analysis.problem).toBeNull();
});
