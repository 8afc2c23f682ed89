import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { REFERENCE_PAGES, withCurrentReference } from '../../scripts/reference';

const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)];

const read = (page: string) => readFileSync(join(ROOT, page), 'utf8');
const prose = (page: string) => read(page).replace(/^```[^]*?^```/gm, '');

function links(page: string): { file: string; anchor: string | undefined }[] {
  const found = prose(page)
    .replace(/`[^`\n]*`/g, '')
    .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g);
  return [...found].map(([, file, anchor]) => ({ file: file ? join(dirname(page), file) : page, anchor }));
}

function anchors(page: string): string[] {
  return [...prose(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title!
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test.each(REFERENCE_PAGES)('%s is current; if not, run `npx tsx scripts/reference.ts`', async (page) => {
  const text = read(`docs/${page}`);
  const stale = text.replace('<!-- end -->', 'Gone.\n\n<!-- end -->');
  expect(stale).not.toBe(text);
  expect(await withCurrentReference(page, stale)).toBe(text);
});

test('a page with no place for its generated part is refused', async () => {
  await expect(withCurrentReference('rules.md', '# Rules\n')).rejects.toThrow('no place marked');
});

test.each(PAGES)('every link of %s leads to a file and a heading', (page) => {
  const broken = links(page).filter(
    ({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor && !anchors(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page', () => {
  const linked = links('README.md').map(({ file }) => file.replaceAll('\\', '/'));
  expect(PAGES.slice(1).filter((page) => !linked.includes(page))).toEqual([]);
});
