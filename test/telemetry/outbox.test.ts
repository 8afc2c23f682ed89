import { expect, onTestFinished, test, vi } from 'vitest';
import { MAX_WAITING, Outbox } from '../../src/telemetry/outbox';

test('behind a stalled batch only so many turns wait, and that is told once', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const [sizes, problems]: [number[], string[]] = [[], []];
  let release = (): void => undefined;
  const stalled = new Promise<void>((resolve) => (release = resolve));
  const outbox = new Outbox(
    (ids) => (sizes.push(ids.length), stalled),
    (message) => problems.push(message),
  );
  outbox.add('first');
  await vi.runAllTimersAsync();
  for (let turn = 0; turn < 2 * MAX_WAITING; turn++) outbox.add(String(turn));
  await vi.runAllTimersAsync();
  expect(sizes).toEqual([1]);
  release();
  await outbox.close();
  expect(sizes).toEqual([1, MAX_WAITING]);
  expect(problems).toEqual([expect.stringContaining('Too many turns')]);
});
