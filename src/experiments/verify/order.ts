/** An order of requests in which each shares as much as it can with the one before, which the server has cached. */
import { digest } from '../trials/server-identity';
import { fieldsOf } from '../trials/request';

/** A request's prompt in outline, from its start. */
export type Outline = { digest: string; length: number }[];

export function outlineOf(body: string): Outline {
  const { model, tools, system, instructions, messages, input, prompt } = fieldsOf(body);
  return [model, [tools, system, instructions], ...[messages ?? input ?? prompt].flat()].map((part) => {
    const text = JSON.stringify(part ?? null);
    return { digest: digest(text), length: text.length };
  });
}

/** The share of `outline` that `before` does not begin with. */
export function unsharedPart(outline: Outline, before: Outline = []): number {
  const size = (parts: Outline): number => parts.reduce((sum, { length }) => sum + length, 0);
  const parting = outline.findIndex((part, at) => part.digest !== before[at]?.digest);
  return parting === -1 ? 0 : size(outline.slice(parting)) / size(outline);
}

interface Branch<T> {
  items: T[];
  next: Map<string, Branch<T>>;
}

/** Depth first through the tree of prompts: a request before those that extend it, and branches as they first came. */
export function inCacheOrder<T extends { outline: Outline }>(items: readonly T[]): T[] {
  const root: Branch<T> = { items: [], next: new Map() };
  for (const item of items) {
    let branch = root;
    for (const part of item.outline) {
      const next = branch.next.get(part.digest) ?? { items: [], next: new Map() };
      branch.next.set(part.digest, next);
      branch = next;
    }
    branch.items.push(item);
  }
  const ordered: T[][] = [];
  for (let stack = [root], branch; (branch = stack.pop());) {
    ordered.push(branch.items);
    for (const next of [...branch.next.values()].reverse()) stack.push(next);
  }
  return ordered.flat();
}
