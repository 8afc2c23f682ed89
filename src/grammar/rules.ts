/** A compiled grammar: groups and repetitions are unnamed rules, and a sequence is a linked list. */
import { GrammarProblem } from './budget';
import type { GrammarRange } from './types';
import { shorten } from '../base/quote';

export type CodeRange = readonly [low: number, high: number];

export interface CharTerminal {
  kind: 'char';
  ranges: readonly CodeRange[];
  negated: boolean;
}

/** `<[id]>` has a number, and `<name>` its text with the brackets. */
export interface TokenTerminal {
  kind: 'token';
  token: number | string;
  negated: boolean;
}

export type Item = (CharTerminal | TokenTerminal | { kind: 'call'; rule: ParsedRule }) & GrammarRange;

export interface Element {
  id: number;
  item: Item;
  next: Element | null;
}

export interface ParsedRule {
  /** An unnamed rule has the name of the rule that it is written in. */
  name: string;
  named: boolean;
  /** `null` is an empty alternative. A rule that is used but not defined has none. */
  alternatives: (Element | null)[];
  definition: string;
}

export interface Grammar {
  text: string;
  root: ParsedRule;
}

export function matchesChar(terminal: Omit<CharTerminal, 'kind'>, low: number, high = low): boolean {
  return terminal.ranges.some((range) => range[0] <= high && low <= range[1]) !== terminal.negated;
}

/** Like llama.cpp, this looks past a rule only if one of that rule's own alternatives is empty. */
function leftmostCalls(rule: ParsedRule, hasEmptyAlternative: Set<ParsedRule>): ParsedRule[] {
  const calls: ParsedRule[] = [];
  for (let element of rule.alternatives) {
    while (element?.item.kind === 'call') {
      calls.push(element.item.rule);
      element = hasEmptyAlternative.has(element.item.rule) ? element.next : null;
    }
  }
  return calls;
}

export function refuseLeftRecursion(rules: ParsedRule[]): void {
  const hasEmptyAlternative = new Set(rules.filter((rule) => rule.alternatives.includes(null)));
  const entered = new Set<ParsedRule>();
  const cleared = new Set<ParsedRule>();
  const trail: { rule: ParsedRule | null; calls: ParsedRule[] }[] = [
    { rule: null, calls: rules.toReversed() },
  ];
  for (let top = trail.at(-1); top; top = trail.at(-1)) {
    const rule = top.calls.pop();
    if (!rule) {
      if (top.rule) cleared.add(top.rule);
      trail.pop();
    } else if (!entered.has(rule)) {
      entered.add(rule);
      trail.push({ rule, calls: leftmostCalls(rule, hasEmptyAlternative) });
    } else if (!cleared.has(rule)) {
      const fault = rule.named
        ? 'is left-recursive'
        : 'is left-recursive or repeats something that can be empty';
      throw new GrammarProblem(`The grammar's rule ${shorten(rule.name)} ${fault}, which llama.cpp refuses.`);
    }
  }
}
