/** Random GBNF, random triggers, and the pieces of a model to try them on. */
import type { Random } from './random';

export const MARKERS = ['<think>', '</think>', '<mark>'];
const CHARS = [...'abcx01 \n\t"\\[]-é日😀'];
/** Tokens that end or begin inside a character. */
const FRAGMENTS = ['<0xC3>', '<0xA9>', '<0xE6>', '<0xE6><0x97>', '<0x97><0xA5>', '<0xA5>', '<0xF0><0x9F>'];
const STRADDLERS = ['<0x98><0x80>', '<0x61><0xC3>', '<0xA9><0x62>', '<0x98><0x80><0x78>'];
const CLASS_MEMBERS = [
  'a-c',
  '0-9',
  'a-z',
  'à-ÿ',
  '\\u3000-\\u9FFF',
  '\\U0001F600-\\U0001F64F',
  '\\x20-\\x2F',
];
const ESCAPED = { '\n': '\\n', '\t': '\\t', '"': '\\"', '\\': '\\\\', '[': '\\[', ']': '\\]', '-': '\\x2D' };

/** Servers fail a reply that is not UTF-8, and while a lazy grammar waits nothing keeps fragments in order. */
export function textPieces(random: Random, lazy: boolean): string[] {
  const words = random.several(16, 16, () => random.several(2, 3, () => random.pick(CHARS)).join(''));
  const odd = ['a\0b', '\0', '<|im_user|>', '<|endoftext|>', '<|im_end|>'];
  return [
    ...new Set([...CHARS, ...words, ...(lazy ? [] : [...FRAGMENTS, ...STRADDLERS]), ...MARKERS, ...odd]),
  ];
}

function character(random: Random): string {
  const char = random.pick(CHARS);
  if (random.chance(0.8)) return ESCAPED[char] ?? char;
  const hex = char.codePointAt(0)!.toString(16);
  const [letter, digits] = hex.length <= 2 ? ['x', 2] : hex.length <= 4 ? ['u', 4] : ['U', 8];
  return `\\${letter}${hex.padStart(digits, '0')}`;
}

interface Part {
  text: string;
  mayBeEmpty: boolean;
}

/** Never left-recursive, and never repeats what may be empty: b7423 crashes on some of those. */
class GrammarMaker {
  readonly rules: Part[] = [];

  constructor(private readonly random: Random) {}

  choice(depth: number, self?: string): Part {
    const { random } = this;
    const options = random.several(1, 3, () => this.sequence(depth, self));
    if (random.chance(0.15))
      options.splice(random.between(0, options.length), 0, { text: '', mayBeEmpty: true });
    // After a bar the parser skips line ends, so only a group can end in an empty alternative.
    const text = options.map((option) => option.text).join(random.pick([' | ', '|', ' | # or\n  ']));
    return { text: `(${text})`, mayBeEmpty: options.some((option) => option.mayBeEmpty) };
  }

  private sequence(depth: number, self?: string): Part {
    const parts = this.random.several(1, 4, () => this.repeated(this.atom(depth)));
    const mayBeEmpty = parts.every((part) => part.mayBeEmpty);
    const texts = parts.map((part) => part.text);
    if (self && !mayBeEmpty && this.random.chance(0.3)) texts.push(`${self}?`, this.terminal());
    return { text: texts.join(' '), mayBeEmpty };
  }

  private repeated(part: Part): Part {
    const { random } = this;
    if (part.mayBeEmpty || random.chance(0.6)) return part;
    const min = random.between(0, 2);
    const suffix = random.pick([
      '?',
      '*',
      '+',
      `{${min + 1}}`,
      `{${min},}`,
      `{ ${min}, ${min + 2} }`,
      `{${min},3}`,
    ]);
    return { text: part.text + suffix, mayBeEmpty: /^(\?|\*|\{ ?0)/.test(suffix) };
  }

  private atom(depth: number): Part {
    const { random, rules } = this;
    if (depth > 0 && random.chance(0.2)) return this.choice(depth - 1);
    if (random.chance(0.03)) return { text: '""', mayBeEmpty: true };
    if (rules.length === 0 || random.chance(0.8)) return { text: this.terminal(), mayBeEmpty: false };
    const index = random.between(0, rules.length - 1);
    return { text: `rule-${index}`, mayBeEmpty: rules[index]!.mayBeEmpty };
  }

  private terminal(): string {
    const { random } = this;
    const kind = random.next();
    if (kind < 0.45) return `"${random.several(1, 3, () => character(random)).join('')}"`;
    if (kind < 0.5) return '.';
    if (kind < 0.53) return '"<|im_user|>"';
    if (kind < 0.6) return random.pick(['', '', '!']) + random.pick([...MARKERS, '<[97]>', '<[48]>']);
    const members = random.several(1, 3, () =>
      random.chance(0.5) ? random.pick(CLASS_MEMBERS) : character(random),
    );
    return `[${random.chance(0.3) ? '^' : ''}${members.join('')}]`;
  }
}

/** `lead` stands first in the root rule. */
export function randomGrammar(random: Random, lead = ''): string {
  const maker = new GrammarMaker(random);
  random.several(0, 3, (index) => maker.rules.push(maker.choice(1, `rule-${index}`)));
  const root = random.several(2, 4, () => maker.choice(1).text).join(' ');
  const lines = [
    `root ::= ${lead} ${root}`,
    ...maker.rules.map(({ text }, index) => `rule-${index} ::= ${text}`),
  ];
  return random.shuffled(lines).join(random.pick(['\n', '\r\n', ' # note\n\n']));
}

function randomPattern(random: Random): string {
  const atom = () =>
    random.pick(['a', 'b', 'x', '[a-c]', '[01]', '\\d', '\\s', '\\w', '[^ax]', '"', 'é', '[[:alpha:]]', '.']);
  const part = () =>
    random.pick([
      atom,
      atom,
      () => `(${atom()})`,
      () => `(${atom()}?)`,
      () => `(?:${atom()}|${atom()}${atom()})`,
      () => atom() + random.pick(['?', '{1,2}', '{1,2}?']),
      () => `(?${random.pick(['=', '!'])}${atom()})`,
      () => '\\b',
    ])();
  return random.several(0, 2, part).join('') + atom();
}

/** In the server's spelling. It takes no type 0 from a request, but makes one of a word that is a preserved token. */
export function randomTriggers(random: Random): object[] {
  return random.several(1, 3, () => {
    const type = random.between(0, 3);
    if (type === 0) return { type: 1, value: random.pick(MARKERS) };
    if (type === 1) return { type, value: random.several(2, 2, () => random.pick(CHARS)).join('') };
    const pattern = randomPattern(random);
    return { type, value: type === 2 ? pattern : `[\\s\\S]*?(${pattern})[\\s\\S]*` };
  });
}
