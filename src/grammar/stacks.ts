/** The matcher's stacks, hash-consed so that equal stacks are one object. */
import type { Budget } from './budget';
import type { Element, ParsedRule } from './rules';

/** How many named rules in a row a path keeps, where each ends by calling the next. */
const MAX_TAIL_CALLS = 32;

export interface RulePath {
  id: number;
  rule: ParsedRule;
  depth: number;
  outer: RulePath | null;
}

export interface Stack {
  id: number;
  /** Shared by stacks that differ only in their paths, and so match the same text. */
  shape: number;
  element: Element;
  path: RulePath;
  /** Where to go on when this sequence ends. `null` is the empty stack: the grammar may end. */
  below: Stack | null;
}

export class StackTable {
  private readonly paths = new Map<string, RulePath>();
  private readonly shapes = new Map<string, number>();
  private readonly stacks = new Map<string, Stack>();
  private lastId = 0;

  get size(): number {
    return this.paths.size + this.shapes.size + this.stacks.size;
  }

  /** Stacks in use stay valid, since IDs are never reused. */
  clear(): void {
    this.paths.clear();
    this.shapes.clear();
    this.stacks.clear();
  }

  start(root: ParsedRule): (Stack | null)[] {
    const path = this.path(null, root);
    return root.alternatives.map((first) => this.push(first, path, null));
  }

  /** The stack once its top element has matched. */
  advance(stack: Stack): Stack | null {
    return this.push(stack.element.next, stack.path, stack.below);
  }

  /** Enters rules until every stack is empty or has a terminal on top, in the grammar's order. */
  expand(seeds: (Stack | null)[], budget: Budget): (Stack | null)[] {
    const expanded: (Stack | null)[] = [];
    const seen = new Set<number>();
    const pending = seeds.toReversed();
    for (let stack = pending.pop(); stack !== undefined; stack = pending.pop()) {
      budget.spend(1);
      if (seen.has(stack?.shape ?? 0)) continue;
      seen.add(stack?.shape ?? 0);
      if (stack?.element.item.kind !== 'call') {
        expanded.push(stack);
        continue;
      }
      const { rule } = stack.element.item;
      const below = this.advance(stack);
      const path = rule.named ? this.enter(stack.path, rule, below) : stack.path;
      for (const first of rule.alternatives.toReversed()) pending.push(this.push(first, path, below));
    }
    return expanded;
  }

  /** A tail call to a rule that is already on the path returns to it, so loops do not lengthen the path. */
  private enter(path: RulePath, rule: ParsedRule, below: Stack | null): RulePath {
    const returnDepth = below?.path.depth ?? 0;
    for (let caller: RulePath | null = path; caller && caller.depth > returnDepth; caller = caller.outer) {
      if (caller.rule === rule) return caller;
    }
    return this.path(path.depth - returnDepth < MAX_TAIL_CALLS ? path : path.outer, rule);
  }

  private path(outer: RulePath | null, rule: ParsedRule): RulePath {
    const key = `${outer?.id ?? 0} ${rule.name}`;
    const path = this.paths.get(key) ?? { id: ++this.lastId, rule, depth: (outer?.depth ?? 0) + 1, outer };
    this.paths.set(key, path);
    return path;
  }

  private push(element: Element | null, path: RulePath, below: Stack | null): Stack | null {
    if (!element) return below;
    const key = `${element.id} ${path.id} ${below?.id ?? 0}`;
    const known = this.stacks.get(key);
    if (known) return known;
    const shapeKey = `${element.id} ${below?.shape ?? 0}`;
    const shape = this.shapes.get(shapeKey) ?? ++this.lastId;
    const stack = { id: ++this.lastId, shape, element, path, below };
    this.shapes.set(shapeKey, shape);
    this.stacks.set(key, stack);
    return stack;
  }
}
