import fc from 'fast-check';
import { expect, test } from 'vitest';
import { markdownText, plainText, withQuotationMarks } from '../../src/extension/plain-text';

const visible = (text: string) => text.replaceAll('\u200b', '');

test('links and icons are broken, and still read the same', () => {
  const text = '[run](command:tokenscope.disconnect) $(bug) `rm $(pwd)`';
  expect(plainText(text)).not.toMatch(/[\]$]\(/);
  expect(visible(plainText(text))).toBe(text);
});

test('characters that hide or reorder text are drawn', () => {
  expect(plainText('a\nb\tc\u202ed\u200be\0')).toBe('a↵b⇥c\\u202ed\\u200be\\u0000');
});

test('long text is cut without leaving half a character', () => {
  expect(plainText('ab🧹cd', 4)).toBe('ab🧹…');
  expect(plainText('ab🧹cd', 3)).toBe('ab…');
});

test('no mix of syntax gives a link, an icon or a second line', () => {
  const unit = fc.constantFrom('[', ']', '(', ')', '$', '\\', '\n', '\u200b', 'command:x', ' ');
  fc.assert(
    fc.property(fc.string({ unit }), (text) => !/[\]$]\(|\n/.test(plainText(text))),
    { seed: 1, numRuns: 1000 },
  );
});

test('Markdown gets no address, markup or entity', () => {
  expect(markdownText('http://a.b/c *d* <e> &lt; \\')).toBe(
    String.raw`http\:\/\/a\.b\/c \*d\* \<e\> \&lt\; \\`,
  );
});

test('a label has quotation marks in place of backticks', () => {
  expect(withQuotationMarks('`command` starts with `.`')).toBe('“command” starts with “.”');
});
