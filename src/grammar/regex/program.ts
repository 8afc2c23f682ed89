/** Compiles a pattern to a graph of instructions. */
import type { Budget } from '../budget';
import { WORD, type ByteClass, type Pattern } from './syntax';

type Operation =
  | { op: 'byte'; bytes: ByteClass; next: Instruction }
  /** In order of priority. */
  | { op: 'fork'; options: Instruction[] }
  | { op: 'mark'; slot: number; next: Instruction }
  | { op: 'look'; body: Instruction; negated: boolean; next: Instruction }
  | { op: 'boundary'; wordByte: Instruction; negated: boolean; next: Instruction }
  | { op: 'start'; next: Instruction }
  | { op: 'match'; pattern: number };

export type Instruction = Operation & { id: number };

/** Searches for all the patterns at once. Slot `2n` holds where group `n` starts, and `2n + 1` where it ends. */
export function compilePatterns(patterns: Pattern[], size: Budget): Instruction {
  let lastId = 0;
  const add = (operation: Operation): Instruction => {
    size.spend(1);
    return { ...operation, id: ++lastId };
  };
  const lookaheadMatch = add({ op: 'match', pattern: -1 });

  function repeat({ body, min, max, greedy }: Pattern & { kind: 'repeat' }, next: Instruction): Instruction {
    let entry = next;
    for (let left = max === Infinity ? 1 : max - min; left > 0; left--) {
      const options: Instruction[] = [];
      const fork = add({ op: 'fork', options });
      const again = compile(body, max === Infinity ? fork : entry);
      options.push(...(greedy ? [again, next] : [next, again]));
      entry = fork;
    }
    for (let left = min; left > 0; left--) entry = compile(body, entry);
    return entry;
  }

  function compile(pattern: Pattern, next: Instruction): Instruction {
    switch (pattern.kind) {
      case 'byte':
        return add({ op: 'byte', bytes: pattern, next });
      case 'sequence':
        size.spend(1);
        return pattern.parts.reduceRight((rest, part) => compile(part, rest), next);
      case 'choice':
        return add({ op: 'fork', options: pattern.parts.map((part) => compile(part, next)) });
      case 'repeat':
        size.spend(1);
        return repeat(pattern, next);
      case 'group': {
        const close = add({ op: 'mark', slot: 2 * pattern.index + 1, next });
        return add({ op: 'mark', slot: 2 * pattern.index, next: compile(pattern.body, close) });
      }
      case 'lookahead':
        return add({
          op: 'look',
          body: compile(pattern.body, lookaheadMatch),
          negated: pattern.negated,
          next,
        });
      case 'boundary': {
        const wordByte = add({ op: 'byte', bytes: WORD, next: lookaheadMatch });
        return add({ op: 'boundary', wordByte, negated: pattern.negated, next });
      }
      case 'start':
        return add({ op: 'start', next });
    }
  }

  const options = patterns.map((body, pattern) =>
    add({ op: 'mark', slot: 0, next: compile(body, add({ op: 'match', pattern })) }),
  );
  return add({ op: 'fork', options });
}
