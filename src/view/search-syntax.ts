/** What the search box understands. */

export type SearchTerm =
  | { kind: 'text'; text: string }
  | { kind: 'id'; ids: number[] }
  | { kind: 'token'; index: number }
  | { kind: 'tool'; name: string }
  | { kind: 'below'; p: number }
  | { kind: 'finding' };

export const SEARCH_FORMS = [
  { prefix: 'text:', example: 'git checkout', meaning: 'Text, across tokens' },
  { prefix: 'id:', example: 'id:282', meaning: 'A token ID' },
  { prefix: 'token:', example: 'token:20', meaning: 'Go to a token’s number' },
  { prefix: 'tool:', example: 'tool:bash', meaning: 'Calls to a tool' },
  { prefix: 'p<', example: 'p<10%', meaning: 'Probability below a value' },
] as const;

function readIds(rest: string): SearchTerm | string {
  const ids = rest.split(/[\s,]+/).filter(Boolean);
  const valid = ids.length > 0 && ids.every((id) => /^\d+$/.test(id));
  return valid ? { kind: 'id', ids: ids.map(Number) } : 'A token ID is a whole number, as in id:282.';
}

/** With anything but a number after it, `token:` is text, as in a config file. */
function readTokenNumber(rest: string, input: string): SearchTerm | string {
  if (rest.trim() === '') return 'Type a token’s number, as in token:20.';
  return /^\s*\d[\d,]*\s*$/.test(rest)
    ? { kind: 'token', index: Number(rest.replaceAll(',', '')) }
    : { kind: 'text', text: input };
}

function readProbability(rest: string): SearchTerm | string {
  const [, number, percent] = /^((?:\d+\.?\d*|\.\d+)(?:e-\d+)?)\s*(%)?$/i.exec(rest.trim()) ?? [];
  const p = Number(number) / (percent ? 100 : 1);
  return p <= 1
    ? { kind: 'below', p }
    : 'A probability is from 0 to 1, or a percentage, as in p<0.1 or p<10%.';
}

/** Gives a sentence for a form that is begun and not valid. */
export function parseSearch(input: string): SearchTerm | string {
  const [head = '', form = ''] = /^\s*(text:|id:|token:|tool:|p\s*<)/i.exec(input) ?? [];
  const rest = input.slice(head.length);
  const name = form.toLowerCase();
  if (name === 'id:') return readIds(rest);
  if (name === 'token:') return readTokenNumber(rest, input);
  if (name === 'tool:') return { kind: 'tool', name: rest.trim() };
  if (name.startsWith('p')) return readProbability(rest);
  return rest === '' ? 'Type the text to find.' : { kind: 'text', text: rest };
}
