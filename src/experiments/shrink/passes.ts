/** The ways to cut a request, from coarse to fine. Each lists its parts in the order of the prompt. */
import { exchanges, messageParts, messageProblems, messagesOf, replies } from './messages';
import { type Needed, schemaParts, schemaProblems, tools } from './tools';
import { descendants, member, type Node, type Removable } from './tree';

export interface Pass {
  name: string;
  partsOf: (root: Node, needed: Needed) => Removable[];
}

const PROSE = ['content', 'text', 'output', 'thinking', 'reasoning', 'reasoning_content'];
/** In a raw prompt, these are the roles. */
const MARKER = /<[|｜/]|_of_turn>|\[\/?INST\]/;

function proseIn(node: Node): Node[] {
  const isValues = node.type === 'object' && (node.key === 'arguments' || node.key === 'input');
  if (isValues) return descendants(node);
  return PROSE.includes(node.key ?? '') && node.type === 'string' ? [node] : node.children.flatMap(proseIn);
}

function textsOf(root: Node): Node[] {
  const own = (key: string): Node[] =>
    root.children.filter((child) => child.key === key).flatMap((node) => [node, ...proseIn(node)]);
  const offered = member(root, 'tools');
  return [
    ...['system', 'instructions'].flatMap(own),
    ...(offered ? descendants(offered).filter(({ key }) => key === 'description') : []),
    ...messagesOf(root).flatMap(proseIn),
    ...root.children.filter(({ key }) => key === 'input' || key === 'prompt'),
  ].filter(({ type }) => type === 'string');
}

function stretches(pattern: RegExp): Pass['partsOf'] {
  return (root) =>
    textsOf(root).flatMap((node) =>
      [...node.text.matchAll(pattern)]
        .filter(([text]) => node.key !== 'prompt' || !MARKER.test(text))
        .map(({ 0: text, index }) => ({ node, start: index, end: index + text.length })),
    );
}

export const PASSES: readonly Pass[] = [
  { name: 'replies', partsOf: replies },
  { name: 'messages', partsOf: exchanges },
  { name: 'tools', partsOf: tools },
  { name: 'parts of messages', partsOf: messageParts },
  { name: 'schemas', partsOf: schemaParts },
  { name: 'lines', partsOf: stretches(/[^\n]*\n|[^\n]+/g) },
  // Text with no spaces, such as Chinese or a minified file, goes in lengths that are longer than most secrets.
  { name: 'words', partsOf: stretches(/[^\s。，]{1,400}[\s。，]*/gu) },
];

export function problemsOf(root: Node): string[] {
  return [...messageProblems(root), ...schemaProblems(root)];
}
