import { THINK, type Dialect } from './dialect';
import type { ToolSchemas } from './types';

/** Enough to hold a signature that straddles two chunks. */
const OVERLAP = 160;
const OPENING_LENGTH = 300;

function isInCode(text: string, startsInCode: boolean): boolean {
  return (text.split('`').length % 2 === 0) !== startsInCode;
}

/** The families that a growing text shows. Each list is in the text's order, since a later one may be quoted inside a call. */
export class DialectDetector {
  /** Families with the start of a call, outside Markdown code. */
  readonly plain: Dialect[] = [];
  /** The same inside code, where it may be an example. */
  readonly quoted: Dialect[] = [];
  readonly hinted: Dialect[] = [];
  private opening = '';
  private reasoned = false;
  private tail = '';
  private tailStartsInCode = false;

  constructor(private readonly dialects: readonly Dialect[]) {}

  add(chunk: string): void {
    if (chunk === '') return;
    if (this.opening.length < OPENING_LENGTH) this.opening = (this.opening + chunk).slice(0, OPENING_LENGTH);
    const text = this.tail + chunk;
    for (const { dialect, at } of this.search(text, 'signature', this.plain)) {
      const list = isInCode(text.slice(0, at), this.tailStartsInCode) ? this.quoted : this.plain;
      if (!list.includes(dialect)) list.push(dialect);
    }
    this.restartAfterReasoning(text);
    if (this.plain.length + this.hinted.length === 0) {
      this.hinted.push(...this.search(text, 'hint', []).map(({ dialect }) => dialect));
    }
    this.tail = text.slice(-OVERLAP);
    this.tailStartsInCode = isInCode(text.slice(0, text.length - this.tail.length), this.tailStartsInCode);
  }

  /** The family of a text that starts with an unmarked call, to a tool that the request offers if that is known. */
  bare(tools: ToolSchemas | null): Dialect | undefined {
    return this.dialects.find(({ bareCall }) => {
      const name = bareCall?.exec(this.opening)?.groups?.name;
      return name !== undefined && (tools?.has(name) ?? true);
    });
  }

  /** The answer, which may start with an unmarked call, comes after the reasoning. */
  private restartAfterReasoning(text: string): void {
    const at = this.reasoned ? -1 : text.indexOf(THINK.close);
    if (at === -1) return;
    this.reasoned = true;
    if (this.plain.length > 0 || this.bare(null)) return;
    const start = at + THINK.close.length;
    this.opening = text.slice(start, start + OPENING_LENGTH);
  }

  private search(
    text: string,
    by: 'signature' | 'hint',
    known: Dialect[],
  ): { dialect: Dialect; at: number }[] {
    const found: { dialect: Dialect; at: number }[] = [];
    // Every marker has one of these, and most chunks have none.
    if (!/[<[]/.test(text)) return found;
    for (const dialect of this.dialects) {
      const pattern = dialect[by];
      const at = pattern && !known.includes(dialect) ? text.search(pattern) : -1;
      if (at !== -1) found.push({ dialect, at });
    }
    return found.sort((a, b) => a.at - b.at);
  }
}
