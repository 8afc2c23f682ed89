import { existsSync, readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Mirror } from '../../../src/extension/opening/mirror';

test('a mirror grows with its original, outlasts an outage, starts over on a rewrite, and is removed', async () => {
  let text: string | null = 'one\n';
  let refusals = 0;
  const current = () =>
    text === null ? Promise.reject(new Error(`gone ${++refusals}`)) : Promise.resolve(text);
  const mirror = await Mirror.open({
    name: '..',
    version: current,
    read: async () => Buffer.from(await current()),
  });
  const content = () => readFileSync(mirror.path, 'utf8');
  const { ino } = statSync(mirror.path);

  text = null;
  await expect.poll(() => refusals).toBeGreaterThan(0);
  expect(content()).toBe('one\n');
  text = 'one\ntwo\n';
  await expect.poll(content).toBe(text);
  expect(statSync(mirror.path).ino).toBe(ino);

  text = 'another, and longer\n';
  await expect.poll(content).toBe(text);
  expect(statSync(mirror.path).ino).not.toBe(ino);
  mirror.dispose();
  await expect.poll(() => existsSync(mirror.path)).toBe(false);
});
