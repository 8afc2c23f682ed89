/** A request as a tree that keeps the order of its keys and the spelling of its numbers, since a template shows both. */
import { type Node as Parsed, parseTree } from 'jsonc-parser';
import { isObject, parseJson } from '../../base/json';

export interface Node {
  type: 'object' | 'array' | 'string' | 'literal';
  /** Its name in the object that holds it. */
  key?: string;
  children: Node[];
  /** A string's value, or a literal as it is spelled. */
  text: string;
  /** For a call's arguments, which are JSON inside a string: that string. */
  quoted?: string;
}

/** What goes together or not at all: whole nodes, or a stretch of one string. */
export type Removable = { nodes: Node[] } | Stretch;

interface Stretch {
  node: Node;
  start: number;
  end: number;
}

/** Servers refuse these as empty lists. */
const NEVER_EMPTY = ['tools', 'tool_calls', 'system'];
const NEED_TOOLS = ['tool_choice', 'parallel_tool_calls'];

function nodeOf(json: string, parsed: Parsed, key?: string): Node {
  const { type, offset, length, children = [] } = parsed;
  if (type === 'array') return { type, key, text: '', children: children.map((item) => nodeOf(json, item)) };
  if (type === 'object') {
    const members = children.flatMap(({ children: [name, value] = [] }) =>
      name && value ? [nodeOf(json, value, String(name.value))] : [],
    );
    return { type, key, text: '', children: members };
  }
  if (type !== 'string')
    return { type: 'literal', key, text: json.slice(offset, offset + length), children: [] };
  const text = String(parsed.value);
  return key === 'arguments' && isObject(parseJson(text))
    ? { ...treeOf(text), key, quoted: text }
    : { type, key, text, children: [] };
}

/** `json` must be valid. */
export function treeOf(json: string): Node {
  const parsed = parseTree(json);
  if (parsed === undefined) throw new SyntaxError('There is no JSON.');
  return nodeOf(json, parsed);
}

export function member(node: Node | undefined, ...keys: string[]): Node | undefined {
  return keys.reduce((holder, key) => holder?.children.find((child) => child.key === key), node);
}

export function itemsOf(node: Node | undefined): Node[] {
  return node?.type === 'array' ? node.children : [];
}

export function textAt(node: Node | undefined, ...keys: string[]): string | undefined {
  const found = member(node, ...keys);
  return found?.type === 'string' ? found.text : undefined;
}

export function descendants(node: Node): Node[] {
  return [node, ...node.children.flatMap(descendants)];
}

function remainder({ text, key }: Node, stretches: readonly Stretch[]): string {
  let [left, from] = ['', 0];
  for (const { start, end } of stretches.toSorted((a, b) => a.start - b.start)) {
    left += text.slice(from, start);
    from = end;
  }
  left += text.slice(from);
  // Servers and templates refuse an empty message.
  return left.trim() === '' && key !== 'description' ? '.' : left;
}

/** As JSON with no spaces. */
export function without(root: Node, parts: readonly Removable[]): string {
  const dropped = new Set<Node | undefined>(parts.flatMap((part) => ('nodes' in part ? part.nodes : [])));
  const stretches = new Map<Node, Stretch[]>();
  for (const part of parts)
    if ('node' in part && !stretches.get(part.node)?.push(part)) stretches.set(part.node, [part]);
  const isEmptied = (node: Node | undefined): boolean =>
    itemsOf(node).length > 0 && itemsOf(node).every((item) => dropped.has(item));
  if (isEmptied(member(root, 'tools'))) for (const key of NEED_TOOLS) dropped.add(member(root, key));

  function write(node: Node): string {
    if (node.type === 'literal') return node.text;
    const cuts = stretches.get(node);
    if (node.type === 'string') return JSON.stringify(cuts ? remainder(node, cuts) : node.text);
    if (node.quoted !== undefined && !descendants(node).some((one) => dropped.has(one) || stretches.has(one)))
      return JSON.stringify(node.quoted);
    const kept = node.children.filter(
      (child) => !dropped.has(child) && !(NEVER_EMPTY.includes(child.key ?? '') && isEmptied(child)),
    );
    if (node.type === 'array') return `[${kept.map(write).join()}]`;
    const object = `{${kept.map((child) => `${JSON.stringify(child.key)}:${write(child)}`).join()}}`;
    return node.quoted === undefined ? object : JSON.stringify(object);
  }
  return write(root);
}
