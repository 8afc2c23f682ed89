/**
 * Reads GBNF. Literals, classes and `.` match Unicode characters, with the escapes `\t \r \n \\ \" \[ \] \xNN \uNNNN
 * \UNNNNNNNN`. An alternative may be empty. `*`, `+`, `?` and `{m,n}` repeat the item before, or a whole literal.
 * `<name>` and `<[id]>` match one whole token, and with `!` any other token. `#` starts a comment.
 */
import { Budget, GrammarProblem } from './budget';
import { refuseLeftRecursion, type Element, type Grammar, type Item, type ParsedRule } from './rules';
import { Scanner } from './scanner';
import { formatCount, shorten } from '../base/quote';

const MAX_LENGTH = 2_000_000;
const MAX_ELEMENTS = 1_000_000;
const MAX_NESTING = 500;
/** llama.cpp takes a higher maximum for none, where it takes it at all. */
const MAX_REPETITIONS = 2_000;

type Bounds = [min: number, max: number];

/** Throws a `GrammarProblem` for a grammar that cannot be followed. */
export function parseGrammar(text: string): Grammar {
  if (text.startsWith('%llguidance')) {
    throw new GrammarProblem('The grammar is written for LLGuidance, and only GBNF can be followed.');
  }
  if (text.length > MAX_LENGTH) {
    throw new GrammarProblem(`The grammar is too large: it has over ${formatCount(MAX_LENGTH)} characters.`);
  }
  // The server reads a C string.
  return { text, root: new Parser(new Scanner(text.split('\0', 1)[0] ?? '')).parse() };
}

class Parser {
  private readonly named = new Map<string, ParsedRule>();
  private readonly rules: ParsedRule[] = [];
  private readonly size = new Budget(
    MAX_ELEMENTS,
    `The grammar is too large: it expands to over ${formatCount(MAX_ELEMENTS)} elements.`,
  );
  private elementCount = 0;
  private ruleName = '';

  constructor(private readonly scanner: Scanner) {}

  parse(): ParsedRule {
    this.scanner.skipSpace(true);
    while (this.scanner.peek()) {
      this.definition();
      this.scanner.skipSpace(true);
    }
    const missing = this.rules.find((rule) => rule.alternatives.length === 0);
    if (missing)
      throw new GrammarProblem(`The grammar uses the rule ${shorten(missing.name)} but never defines it.`);
    const root = this.named.get('root');
    if (!root) throw new GrammarProblem('The grammar has no rule named root.');
    refuseLeftRecursion(this.rules);
    return root;
  }

  private definition(): void {
    const { scanner } = this;
    const start = scanner.at;
    this.ruleName = scanner.name() || scanner.fail("expected a rule's name");
    const rule = this.namedRule(this.ruleName);
    scanner.skipSpace(false);
    scanner.expect('::=');
    scanner.skipSpace(true);
    rule.alternatives = this.alternatives(0);
    rule.definition = scanner.text.slice(start, scanner.at).trimEnd();
    if (!['', '\r', '\n'].includes(scanner.peek()))
      scanner.fail(`unexpected ${JSON.stringify(scanner.peek())}`);
  }

  private alternatives(depth: number): (Element | null)[] {
    if (depth > MAX_NESTING) throw new GrammarProblem(`The grammar nests groups over ${MAX_NESTING} deep.`);
    const alternatives = [this.link(this.sequence(depth))];
    while (this.scanner.take('|')) {
      this.scanner.skipSpace(true);
      alternatives.push(this.link(this.sequence(depth)));
    }
    return alternatives;
  }

  private sequence(depth: number): Item[] {
    const symbols: Item[][] = [];
    for (;;) {
      const bounds = this.bounds(depth > 0);
      const symbol = bounds ? this.repeat(symbols.pop() ?? [], bounds) : this.symbol(depth);
      if (!symbol) return symbols.flat();
      symbols.push(symbol);
      this.scanner.skipSpace(depth > 0);
    }
  }

  private symbol(depth: number): Item[] | undefined {
    const { scanner } = this;
    const start = scanner.at;
    const terminals = scanner.take('"')
      ? scanner.literal()
      : scanner.take('[')
        ? scanner.charClass()
        : undefined;
    if (terminals) {
      return terminals.map(({ kind, ranges, negated }) => ({
        kind,
        ranges,
        negated,
        start,
        end: scanner.at,
      }));
    }
    if (scanner.take('.')) return [{ kind: 'char', ranges: [], negated: true, start, end: scanner.at }];
    if (scanner.peek() === '<' || scanner.peek() === '!')
      return [{ ...scanner.token(), start, end: scanner.at }];
    if (scanner.take('(')) {
      scanner.skipSpace(true);
      const group = this.newRule(this.ruleName, false);
      group.alternatives = this.alternatives(depth + 1);
      scanner.expect(')');
      return [this.call(group, start)];
    }
    const name = scanner.name();
    return name ? [this.call(this.namedRule(name), start)] : undefined;
  }

  private bounds(nested: boolean): Bounds | undefined {
    const { scanner } = this;
    if (scanner.take('*')) return [0, Infinity];
    if (scanner.take('+')) return [1, Infinity];
    if (scanner.take('?')) return [0, 1];
    if (!scanner.take('{')) return undefined;
    const spacedNumber = (): number | undefined => {
      scanner.skipSpace(nested);
      const number = scanner.number();
      scanner.skipSpace(nested);
      return number;
    };
    const min = spacedNumber() ?? scanner.fail('expected a number');
    const max = scanner.take(',') ? (spacedNumber() ?? Infinity) : min;
    if (max < min) scanner.fail("a repetition's maximum is below its minimum");
    scanner.expect('}');
    return [min, min <= MAX_REPETITIONS && max > MAX_REPETITIONS ? Infinity : max];
  }

  /** `x{2,4}` becomes `x x (x (x |) |)`, and `x*` a rule that ends by calling itself. */
  private repeat(items: Item[], [min, max]: Bounds): Item[] {
    if (items.length === 0) this.scanner.fail('nothing to repeat');
    this.size.spend(min * items.length);
    const required = Array.from({ length: min }, () => items).flat();
    let rest: Item[] = [];
    for (let left = max === Infinity ? 1 : max - min; left > 0; left--) {
      const optional = this.newRule(this.ruleName, false);
      const call = [this.call(optional, this.scanner.at)];
      optional.alternatives = [this.link(items.concat(max === Infinity ? call : rest)), null];
      rest = call;
    }
    return required.concat(rest);
  }

  private link(items: Item[]): Element | null {
    this.size.spend(items.length + 1);
    return items.reduceRight<Element | null>((next, item) => ({ id: ++this.elementCount, item, next }), null);
  }

  private call(rule: ParsedRule, start: number): Item {
    return { kind: 'call', rule, start, end: this.scanner.at };
  }

  private namedRule(name: string): ParsedRule {
    const rule = this.named.get(name) ?? this.newRule(name, true);
    this.named.set(name, rule);
    return rule;
  }

  private newRule(name: string, named: boolean): ParsedRule {
    const rule: ParsedRule = { name, named, alternatives: [], definition: '' };
    this.rules.push(rule);
    return rule;
  }
}
