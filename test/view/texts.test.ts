import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decode } from '../../src/base/decode';
import { fixOf } from '../../src/view/fixes';
import { HOST_COMMAND } from '../../src/view/protocol';
import { snapshotSource, takeSnapshot } from '../../src/view/snapshot';
import { TextRows } from '../../src/view/text-rows';
import { sourceOf, turnOf } from './turns';

const anyText = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '\n', '\r', '漢', '😀'), size: 'medium' });

it('wraps any text with nothing lost, and marks just what was asked', () => {
  fc.assert(
    fc.property(anyText, fc.nat(100), fc.nat(30), (text, start, length) => {
      const wrapped = new TextRows(text, 16);
      const rows = wrapped.rows(0, wrapped.rowCount, [{ start, end: start + length }]);
      const parts = rows.flatMap((row) => row.parts);
      const joined = (some: typeof parts) => some.map((part) => part.text).join('');
      expect(joined(parts)).toBe(text);
      expect(joined(parts.filter(({ marked }) => marked))).toBe(text.slice(start, start + length));
      expect(rows.filter(({ line }) => line !== null)).toHaveLength(
        text.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0,
      );
      for (const row of rows) expect(joined(row.parts).length).toBeLessThanOrEqual(17);
    }),
  );
});

const throughPage = (prompts: (string | null)[]) =>
  JSON.stringify(
    takeSnapshot(sourceOf(...prompts.map((text) => turnOf(text === null ? [] : [{ type: 'prompt', text }])))),
  );

it('gives each turn of a page its own prompt', () => {
  const prompt = fc.string({ unit: fc.constantFrom('a', '😀', '😁'), minLength: 1, maxLength: 6 });
  fc.assert(
    fc.property(fc.array(fc.option(prompt), { maxLength: 6 }), (prompts) => {
      const source = snapshotSource(JSON.parse(throughPage(prompts)));
      expect(prompts.map((_, index) => source.turn(index).prompt)).toEqual(prompts);
    }),
  );
});

it('stores a growing conversation once', () => {
  const start = 'x'.repeat(100_000);
  expect(throughPage([start, `${start}a`, `${start}ab`]).length).toBeLessThan(110_000);
});

it('takes from the view only actions that are whole and known', () => {
  const read = (action: unknown) =>
    decode(HOST_COMMAND, { type: 'command', command: 'act', turn: '0', action });
  const branch = { name: 'branch', token: 3, candidate: 7 };
  const rewrites = { name: 'apply', fix: fixOf([{ hook: 'set', fields: { messages: [] } }]) };
  expect(read({ ...branch, upstream: 'elsewhere' })).toEqual({
    type: 'command',
    command: 'act',
    turn: '0',
    action: branch,
  });
  for (const bad of [{ ...branch, token: -1 }, { name: 'constructor' }, rewrites, null])
    expect(read(bad)).toBeUndefined();
});

it.each(['\n', ' '])(
  'stores a conversation once though a clock comes first, with %j between messages',
  (gap) => {
    const messages = Array.from({ length: 4000 }, (_, at) => `Result ${at} is ${Math.sin(at)} 😀`);
    const prompts = Array.from({ length: 40 }, (_, turn) =>
      [`It is ${turn * 37} s.`, ...messages.slice(0, 100 * (turn + 1)).with(50, `${turn} left`)].join(gap),
    );
    const page = throughPage(prompts);
    const source = snapshotSource(JSON.parse(page));
    expect(prompts.map((_, index) => source.turn(index).prompt)).toEqual(prompts);
    expect(page.length).toBeLessThan(prompts.join('').length / 6);
  },
);

it('gives each turn of a page its own grammar', () => {
  const texts = ['root ::= "a"', '', 'root ::= "b"', 'root ::= "a"'];
  const turns = texts.map((text) =>
    turnOf([{ type: 'grammar', source: 'log', text, lazy: false, triggers: [] }]),
  );
  const source = snapshotSource(JSON.parse(JSON.stringify(takeSnapshot(sourceOf(...turns)))));
  expect(texts.map((_, index) => source.turn(index).grammar?.text)).toEqual(texts);
});
