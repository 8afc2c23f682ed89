import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { MANIFEST, withCurrentEnums } from '../../scripts/settings';

const text = readFileSync(MANIFEST, 'utf8');

test('package.json lists every rule and dialect; if not, run `npx tsx scripts/settings.ts`', () => {
  expect(text).toBe(withCurrentEnums(text));
});

test('stale lists are put right', () => {
  const stale = text.replaceAll('"duplicate-key"', '"gone"').replace('"hermes"', '"gone"');
  expect(stale).not.toBe(text);
  expect(withCurrentEnums(stale)).toBe(text);
});

test('no setting can be made by a workspace, which could then choose where prompts and spans go', () => {
  const settings = Object.entries<{ scope?: string }>(JSON.parse(text).contributes.configuration.properties);
  expect(settings.map(([id]) => id)).toContain('tokenscope.proxy.otlp');
  expect(settings.filter(([, { scope }]) => scope !== 'machine' && scope !== 'application')).toEqual([]);
});
