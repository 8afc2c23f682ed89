/** What can go from a request's tools and their schemas. */
import { isDefined } from '../../base/json';
import type { Finding } from '../../turn/types';
import { descendants, itemsOf, member, type Node, type Removable, textAt } from './tree';

/** The tool and the argument at fault always stay: a call to what was cut would be a fault of our own making. */
export type Needed = Pick<Finding, 'tool' | 'argument'>;

const BRANCHES = ['anyOf', 'oneOf', 'allOf', 'prefixItems'];
const DEFINITIONS = ['$defs', 'definitions'];

const nameOf = (tool: Node | undefined): string | undefined =>
  textAt(tool, 'function', 'name') ?? textAt(tool, 'name');

function schemasOf(root: Node): { name?: string; schema: Node }[] {
  return itemsOf(member(root, 'tools')).flatMap((tool) => {
    const holder = member(tool, 'function') ?? tool;
    const schema = member(holder, 'parameters') ?? member(holder, 'input_schema');
    return schema ? [{ name: nameOf(tool), schema }] : [];
  });
}

export function tools(root: Node, needed: Needed): Removable[] {
  const kept = [needed.tool, nameOf(member(root, 'tool_choice'))].filter(isDefined);
  return itemsOf(member(root, 'tools'))
    .filter((tool) => !kept.some((name) => name === nameOf(tool)))
    .map((tool) => ({ nodes: [tool] }));
}

function partsOfSchema(schema: Node, kept: readonly string[]): Node[][] {
  const within = (inner: Node): Node[][] => partsOfSchema(inner, kept);
  if (schema.type !== 'object') return schema.children.flatMap(within);
  const required = itemsOf(member(schema, 'required'));
  return schema.children.flatMap((keyword): Node[][] => {
    const { key = '', children } = keyword;
    if (['type', '$ref', 'required'].includes(key)) return [];
    if (key === 'items') return within(keyword);
    if (key === 'properties' || DEFINITIONS.includes(key))
      return children.flatMap((entry) => {
        const mentions = required.filter(({ text }) => key === 'properties' && text === entry.key);
        return [...(kept.includes(entry.key ?? '') ? [] : [[entry, ...mentions]]), ...within(entry)];
      });
    if (BRANCHES.includes(key)) return children.flatMap((branch) => [[branch], ...within(branch)]);
    return [[keyword]];
  });
}

export function schemaParts(root: Node, { tool, argument }: Needed): Removable[] {
  const path = argument === null ? [] : [argument, ...argument.split(/[.[\]]+/)];
  return schemasOf(root)
    .flatMap(({ name, schema }) => partsOfSchema(schema, name === tool ? path : []))
    .map((nodes) => ({ nodes }));
}

/** A cut may add none of these. */
export function schemaProblems(root: Node): string[] {
  return schemasOf(root).flatMap(({ schema }) =>
    descendants(schema).flatMap(({ key = '', type, text, children }) => {
      if (BRANCHES.includes(key) && type === 'array' && children.length === 0) return [`an empty ${key}`];
      if (key !== '$ref' || !text.startsWith('#/')) return [];
      const steps = text.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
      return member(schema, ...steps.slice(1)) ? [] : [`nothing at ${text}`];
    }),
  );
}
