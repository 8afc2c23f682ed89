import { DIALECTS } from '../../src/dialects/registry';

export function seeded(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const below = (limit: number) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % Math.max(1, limit);
  };
  return { below, pick: <T>(list: readonly T[]): T => list[below(list.length)]! };
}

export type Random = ReturnType<typeof seeded>;

const FRAGMENTS = [
  ...DIALECTS.flatMap(({ calls, reasoning, endOfTurn }) => [
    ...calls.openers,
    ...calls.markers,
    ...endOfTurn,
    reasoning.open,
    reasoning.close,
  ]),
  ...[
    '{',
    '}',
    '[',
    ']',
    '"',
    '\\',
    '\\u',
    '\\ud83d',
    ',',
    ':',
    '\n',
    '\r\n',
    '\0',
    "'",
    '```',
    '\x1b[31m',
    '\uFEFF',
    '🧹',
    'data: ',
    '[DONE]',
  ],
  ...['::=', '(', ')', '*', '{0,9}', '|', '[^', '<[', 'root', '__proto__', 'token 1: '],
];
const VALUES = [
  'null',
  '-1',
  '1e400',
  '0.5',
  '99999',
  '""',
  '[]',
  '{}',
  'true',
  '[null]',
  '"constructor"',
  '{"__proto__":1}',
];
const JSON_VALUE = /(?<=": ?)(?:-?[\d.]+|"[^"\\]{0,80}"|null|true|false|\[\]|\{\})|(?<==)\d+/g;

const MUTATIONS: ((text: string, random: Random, at: number, other: string) => string)[] = [
  (text, _, at) => text.slice(0, at),
  (text, _, at) => text.slice(at),
  (text, { below }, at) => text.slice(0, at) + text.slice(at + 1 + below(200)),
  (text, { pick }, at) => text.slice(0, at) + pick(FRAGMENTS) + text.slice(at),
  (text, { pick, below }, at) => text.slice(0, at) + pick(FRAGMENTS).repeat(below(3000)) + text.slice(at),
  (text, { below }, at) =>
    text.slice(0, at) + text.slice(at, at + below(300)).repeat(2 + below(30)) + text.slice(at),
  (text, { below }, at, other) => text.slice(0, at) + other.slice(below(other.length)),
  (text, { below, pick }) => text.replace(JSON_VALUE, (value) => (below(40) === 0 ? pick(VALUES) : value)),
  (text, { below }) =>
    text
      .split('\n')
      .filter(() => below(8) > 0)
      .join('\n'),
  (text, { below }) =>
    text
      .split('\n')
      .map((line, at) => ({ line, at: at + below(4) }))
      .sort((a, b) => a.at - b.at)
      .map(({ line }) => line)
      .join('\n'),
];

export function mutate(text: string, other: string, random: Random): string {
  let result = text;
  for (let left = 1 + random.below(4); left > 0; left--)
    result = random.pick(MUTATIONS)(result, random, random.below(result.length), other);
  return result;
}
