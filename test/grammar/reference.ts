/** A plain, slow matcher that works on a syntax tree and shares nothing with the real one. */
export type Node =
  | { kind: 'literal'; text: string }
  | { kind: 'class'; members: string[]; negated: boolean }
  | { kind: 'sequence' | 'choice'; parts: Node[] }
  | { kind: 'repeat'; body: Node; min: number; max: number }
  | { kind: 'root' };

export function spell(node: Node): string {
  switch (node.kind) {
    case 'literal':
      return `"${node.text}"`;
    case 'class':
      return `[${node.negated ? '^' : ''}${node.members.join('')}]`;
    case 'sequence':
      return `(${node.parts.map(spell).join(' ')})`;
    case 'choice':
      return `(${node.parts.map(spell).join(' | ')})`;
    case 'repeat':
      return `${spell(node.body)}{${node.min},${node.max === Infinity ? '' : node.max}}`;
    case 'root':
      return 'root';
  }
}

/** Whether the text is a sentence of the grammar, and whether a longer sentence begins with it. */
export function reference(root: Node, text: string) {
  const chars = [...text];
  const beyond = chars.length + 1;
  const over = (starts: number[], fits: (char: string) => boolean) =>
    starts.flatMap((at) => (at >= chars.length ? [beyond] : fits(chars[at]!) ? [at + 1] : []));

  function ends(node: Node, from: number[]): number[] {
    let starts = [...new Set(from)];
    if (starts.every((at) => at === beyond)) return starts;
    switch (node.kind) {
      case 'literal':
        return [...node.text].reduce((at, wanted) => over(at, (char) => char === wanted), starts);
      case 'class':
        return over(starts, (char) => node.members.includes(char) !== node.negated);
      case 'sequence':
        return node.parts.reduce((at, part) => ends(part, at), starts);
      case 'choice':
        return node.parts.flatMap((part) => ends(part, starts));
      case 'root':
        return ends(root, starts);
      case 'repeat': {
        const found: number[] = [];
        for (let count = 0; count <= Math.min(node.max, node.min + beyond); count++) {
          if (count >= node.min) found.push(...starts);
          starts = ends(node.body, starts);
        }
        return found;
      }
    }
  }

  const found = ends(root, [0]);
  return { whole: found.includes(chars.length), continues: found.includes(beyond) };
}
