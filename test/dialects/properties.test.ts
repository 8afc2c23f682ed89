import { describe, expect, test } from 'vitest';
import { dialectById, dialectOfText, DIALECTS } from '../../src/dialects/registry';
import { scanText, TurnScanner } from '../../src/dialects/scanner';
import { rawOffset } from '../../src/dialects/values';
import { MessageWriter } from '../../src/dialects/writer';
import { Random } from '../grammar/oracle/random';
import { FAMILIES, render } from './render';

const SEEDS = Number(process.env.TOKENSCOPE_DIALECT_SEEDS ?? 60);
const NAMES = ['bash', 'read_file', 'mcp__git__log', 'web-search', 'fs.write', 'step_2'];
const KEYS = ['command', 'path', 'content', 'limit', 'filePath', 'old_string', 'x'];
const BITS = [
  'ls -la',
  '.',
  ' ',
  '\n',
  '\t',
  '"',
  "'",
  '\\',
  '{',
  '}',
  ']',
  ',',
  ':',
  '<',
  '`',
  'é',
  '🧹',
  '30',
  'true',
];
/** Markers that a value may hold, with more of the value after them. */
const MARKERS = [
  '</parameter>',
  '</arg_value>',
  '</｜DSML｜parameter>',
  '</function>',
  '</tool_call>',
  '<tool_call>',
  '<|"|>',
  '<|im_end|>',
  '</think>',
  '[TOOL_CALLS]',
  '<|call|>',
  '```',
].map((marker) => `${marker} x`);

function randomValue(random: Random, bits: string[], depth = 0): unknown {
  if (random.chance(0.6)) return random.several(0, 5, () => random.pick(bits)).join('');
  if (depth > 1 || random.chance(0.5)) return random.pick([0, -7, 2.5, 1e21, true, false, null]);
  if (random.chance(0.5)) return random.several(0, 3, () => randomValue(random, bits, depth + 1));
  return randomObject(random, bits, depth + 1);
}

function randomObject(random: Random, bits: string[], depth = 0) {
  const keys = random.shuffled(KEYS).slice(0, random.between(0, 3));
  return Object.fromEntries(keys.map((key) => [key, randomValue(random, bits, depth)]));
}

function schemaOf(value) {
  if (Array.isArray(value)) return { type: 'array', prefixItems: value.map(schemaOf) };
  if (value === null || typeof value !== 'object') return { type: value === null ? 'null' : typeof value };
  const properties = Object.entries(value).map(([key, member]) => [key, schemaOf(member)]);
  return { type: 'object', properties: Object.fromEntries(properties) };
}

function randomTurn(id: string, seed: number, bits: string[]) {
  const random = new Random(seed);
  const names = random.shuffled(NAMES).slice(0, random.between(1, 3));
  const calls = names.map((name) => ({ name, arguments: randomObject(random, bits) }));
  const tools = new Map(calls.map((call) => [call.name, { schema: schemaOf(call.arguments) }]));
  const reasoning = id !== 'llama3' && random.chance(0.5) ? 'Let me see: a < b.' : '';
  const page = render(id, calls, reasoning);
  return {
    random,
    calls,
    tools,
    reasoning,
    page,
    text: page.text + (random.chance(0.5) ? FAMILIES[id]!.end : ''),
  };
}

function cut(random: Random, text: string): string[] {
  const pieces: string[] = [];
  for (let at = 0; at < text.length; at += pieces.at(-1)!.length)
    pieces.push(text.slice(at, at + random.between(1, 9)));
  return pieces;
}

const plain = (calls) => calls.map((call) => ({ name: call.name, arguments: call.arguments }));

test('every family has a renderer', () => {
  expect(Object.keys(FAMILIES).sort()).toEqual(DIALECTS.map(({ id }) => id).sort());
});

describe.each(Object.keys(FAMILIES))('%s', (id) => {
  const dialect = dialectById(id)!;

  test('random calls, cut at random, give the same calls and spans back', () => {
    for (let seed = 1; seed <= SEEDS; seed++) {
      const { random, calls, tools, page, text } = randomTurn(id, seed, [...BITS, ...MARKERS]);
      const scanner = new TurnScanner(dialect, false, tools);
      for (const piece of cut(random, text)) scanner.push(piece);
      scanner.end();
      const scan = scanner.result();
      expect(dialectOfText(text)?.id, text).toBe(id);
      expect(plain(scan.calls), text).toEqual(calls);
      expect(
        scan.calls.filter((call) => !call.closed || call.problems.length > 0),
        text,
      ).toEqual([]);
      const parts = scan.spans.filter(({ kind }) => kind !== 'marker' && kind !== 'syntax');
      expect(
        parts.map(({ kind, start, end }) => ({ kind, start, end })),
        text,
      ).toEqual(page.parts);
      expect(scan.spans.map(({ start, end }) => text.slice(start, end)).join('')).toBe(text);
      expect(scan, text).toEqual(scanText(dialect, text, tools));
      for (const value of scan.calls.flatMap((call) => call.values)) {
        for (const { index } of value.text.matchAll(/[a-z]/g))
          expect(text[rawOffset(value, index)], text).toBe(value.text[index]);
      }
    }
  });

  test('a call that is merely cut off has no problem', () => {
    for (let seed = 1; seed <= SEEDS / 10; seed++) {
      const { tools, text } = randomTurn(id, seed, BITS);
      for (let end = 0; end < text.length; end++) {
        const start = text.slice(0, end);
        expect(
          scanText(dialect, start, tools).calls.flatMap((call) => call.problems),
          start,
        ).toEqual([]);
      }
    }
  });

  test('damaged text is covered by spans, wherever it is cut', () => {
    for (let seed = 1; seed <= SEEDS; seed++) {
      const { random, tools, text } = randomTurn(id, seed, BITS);
      const pieces = cut(random, text).map((piece) =>
        random.chance(0.08) ? random.pick(['\n', ...BITS, ...MARKERS]) : piece,
      );
      const scanner = new TurnScanner(dialect, false, tools);
      for (const piece of pieces) scanner.push(piece);
      scanner.end();
      const damaged = pieces.join('');
      expect(scanner.result(), damaged).toEqual(scanText(dialect, damaged, tools));
      expect(
        scanner
          .result()
          .spans.map(({ start, end }) => damaged.slice(start, end))
          .join(''),
      ).toBe(damaged);
    }
  });

  test("the writer spells a client's deltas so that they read back the same", () => {
    for (let seed = 1; seed <= SEEDS; seed++) {
      const { random, calls, tools, reasoning, page } = randomTurn(id, seed, BITS);
      let text = '';
      const message = {
        calls: calls.map((_, index) => ({ id: id === 'mistral-nemo' ? `abcdefgh${index}` : '' })),
      };
      const writer = new MessageWriter(dialect, message as never, (part) => (text += part));
      if (reasoning) writer.add({ kind: 'reasoning', call: -1, text: reasoning });
      calls.forEach((call, index) => {
        writer.add({ kind: 'call', call: index, text: call.name });
        for (const piece of cut(random, JSON.stringify(call.arguments)))
          writer.add({ kind: 'arguments', call: index, text: piece });
      });
      text += writer.closing();
      expect(plain(scanText(dialect, text, tools).calls), text).toEqual(calls);
      // The renderer writes Python's own literals, and the writer JSON's.
      const bare = (written: string) => written.replace(/\s/g, '').replaceAll('\\u00e9', 'é');
      if (id !== 'lfm2' && id !== 'llama4') expect(bare(text)).toBe(bare(page.text));
    }
  });
});
