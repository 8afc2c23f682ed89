/** Describes a set of stacks for people. */
import type { Grammar, Rule } from './rules';
import type { RulePath, Stack } from './stacks';
import type { GrammarPlace, GrammarRange, Refusal } from './types';

function sharedPath(first: RulePath, second: RulePath): RulePath {
  let shared = first;
  let [left, right] = [first, second];
  while (left !== right && (left.outer || right.outer)) {
    const [leftDepth, rightDepth] = [left.depth, right.depth];
    if (leftDepth > rightDepth || (leftDepth === rightDepth && left.rule !== right.rule))
      shared = left.outer ?? left;
    if (leftDepth >= rightDepth) left = left.outer ?? left;
    if (rightDepth >= leftDepth) right = right.outer ?? right;
  }
  return shared;
}

/** Where the stacks stand in different rules, the path stops at the innermost rule that holds them all. */
function sharedRules(grammar: Grammar, stacks: readonly Stack[]): Rule[] {
  if (stacks.length === 0) return [grammar.root];
  const rules: Rule[] = [];
  let path: RulePath | null = stacks.map((stack) => stack.path).reduce(sharedPath);
  for (; path; path = path.outer) rules.push(path.rule);
  return rules.reverse();
}

export function describePlace(grammar: Grammar, stacks: readonly Stack[], mayEnd: boolean): GrammarPlace {
  const byStart = new Map<number, GrammarRange>();
  for (const { element } of stacks)
    byStart.set(element.item.start, { start: element.item.start, end: element.item.end });
  const ranges = [...byStart.values()];
  const expected = [...new Set(ranges.map(({ start, end }) => grammar.text.slice(start, end)))];
  if (mayEnd) expected.push('end of generation');
  return { rulePath: sharedRules(grammar, stacks).map((rule) => rule.name), expected, ranges };
}

function onlyCharacter(stacks: readonly Stack[]): string | undefined {
  const codes = new Set(
    stacks.flatMap(({ element: { item } }) =>
      item.kind === 'char' && !item.negated ? item.ranges.flat() : [-1],
    ),
  );
  const [code = -1] = codes;
  return codes.size === 1 && code >= 0 && code <= 0x10ffff ? String.fromCodePoint(code) : undefined;
}

export function describeRefusal(grammar: Grammar, stacks: readonly Stack[], mayEnd: boolean): Refusal {
  const { name, definition } = sharedRules(grammar, stacks).at(-1) ?? grammar.root;
  return {
    ...describePlace(grammar, stacks, mayEnd),
    rule: name,
    definition,
    onlyCharacter: mayEnd ? undefined : onlyCharacter(stacks),
  };
}
