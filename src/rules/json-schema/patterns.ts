/** A schema's patterns, in linear time. */
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import type { Work } from './work';

const MAX_PATTERN_LENGTH = 2000;
/** Matching costs at most the text's length times the program's size. */
const MATCH_COST_PER_STEP = 32;
const COMPILE_STEPS = 200;

const compiled = new LRUCache<string, RE2JS | false>({
  maxSize: 1_000_000,
  sizeCalculation: (pattern) => 500 + (pattern ? pattern.programSize() : 0),
});

function compile(source: string): RE2JS | false {
  try {
    return source.length <= MAX_PATTERN_LENGTH && RE2JS.compile(RE2JS.translateRegExp(source));
  } catch {
    return false;
  }
}

export class Patterns {
  private readonly used = new Map<string, RE2JS | false>();

  constructor(private readonly work: Work) {}

  /** `null` for a pattern that needs backtracking, such as a lookahead, or is too dear. */
  matches(source: string, text: string): boolean | null {
    if (!this.work.spend(1)) return null;
    const pattern = this.used.get(source) ?? this.load(source);
    if (pattern === false) {
      this.work.omit('pattern', source);
      return null;
    }
    const steps = (text.length * pattern.programSize()) / MATCH_COST_PER_STEP;
    return this.work.spendIfLeft(steps) ? pattern.matcher(text).find() : null;
  }

  /** It costs the same whether or not it was cached, so that a result does not depend on earlier turns. */
  private load(source: string): RE2JS | false {
    const pattern = compiled.get(source) ?? compile(source);
    compiled.set(source, pattern);
    this.used.set(source, pattern);
    this.work.spend(COMPILE_STEPS + (pattern ? pattern.programSize() : 0));
    return pattern;
  }
}
