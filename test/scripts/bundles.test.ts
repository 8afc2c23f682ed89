import { expect, it } from 'vitest';
import { buildBundle } from '../../scripts/bundles';

it("the editor's own thread loads no analysis", async () => {
  const inputs = await buildBundle('extension');
  expect(inputs).toContain('src/app/servers.ts');
  expect(
    inputs.filter((file) => /^src\/(analysis|rules|importers|experiments)\/|iconv-lite/.test(file)),
  ).toEqual([]);
});
