import { MAX_LINE_BYTES, MAX_NESTING } from '../../base/limits';
import type { Line, LineReader } from '../importer';
import { sourceOf, stringEnd, type Source } from './source';

export interface ObjectSink {
  /** `line` is where it starts. */
  object(source: Source, line: number): void;
  /** `why` completes "The JSON …". */
  broken(line: number, why: string): void;
  /** An array around the objects starts or ends. */
  border?(): void;
  /** A line, or the rest of one, that is not JSON. */
  other?(line: number): void;
}

interface OpenObject {
  first: Line;
  /** Where it starts in its first line. */
  column: number;
  later: Line[];
  length: number;
  depth: number;
  /** The last character that is not whitespace. */
  last: string;
}

const SCALAR_ELEMENT = /(?:null|"\[DONE\]")(?=\s*(?:[,\]]|$))/y;
const indentOf = (text: string): number => text.search(/\S/);

/**
 * Finds the outermost objects in JSON Lines, joined documents and arrays, holding only one at a time.
 * After a broken one it goes on at the next line that opens an object or an array and is indented no deeper.
 */
export class ObjectSplitter implements LineReader {
  private open: OpenObject | undefined;
  private brokenIndent: number | undefined;
  /** Lines to read, the next one last. A cut object gives back those that it swallowed. */
  private readonly waiting: Line[] = [];

  constructor(private readonly sink: ObjectSink) {}

  get inObject(): boolean {
    return this.open !== undefined;
  }

  line(line: Line): void {
    this.waiting.push(line);
    this.readWaiting();
  }

  end(): void {
    while (this.open) {
      this.giveUp(this.open, 'is cut off');
      this.readWaiting();
    }
  }

  /** What comes next is no part of anything before it. */
  reset(): void {
    this.end();
    this.brokenIndent = undefined;
  }

  private readWaiting(): void {
    for (let line = this.waiting.pop(); line; line = this.waiting.pop()) this.read(line);
  }

  private read(line: Line): void {
    const { text } = line;
    if (this.brokenIndent !== undefined) {
      if (!/^\s*[{[]/.test(text) || indentOf(text) > this.brokenIndent) return;
      this.brokenIndent = undefined;
    }
    this.open?.later.push(line);
    for (let at = 0; at < text.length;) {
      const char = text.charAt(at);
      if (!this.open && char === '{')
        this.open = { first: line, column: at, later: [], length: 0, depth: 0, last: '[' };
      if (this.open) at = this.readObject(this.open, text, at);
      else if (char === '[' || char === ']') {
        this.sink.border?.();
        at++;
      } else if (char === ',' || char <= ' ') at++;
      else {
        SCALAR_ELEMENT.lastIndex = at;
        if (!SCALAR_ELEMENT.test(text)) return this.sink.other?.(line.number);
        at = SCALAR_ELEMENT.lastIndex;
      }
    }
  }

  /** Gives the offset to go on from. */
  private readObject(open: OpenObject, text: string, from: number): number {
    for (let at = from; at < text.length; at++) {
      const char = text.charAt(at);
      if (char <= ' ') continue;
      if (char === '"') {
        const end = stringEnd(text, at);
        if (end === undefined) return this.giveUp(open, 'is cut off');
        at = end - 1;
      } else if (char === '{' || char === '[') {
        if (!'[,:'.includes(open.last)) return this.giveUp(open, 'is not valid');
        if (++open.depth > MAX_NESTING) return this.giveUp(open, `is nested more than ${MAX_NESTING} deep`);
      } else if ((char === '}' || char === ']') && --open.depth === 0) return this.finish(open, at + 1);
      open.last = char;
    }
    // Each held line takes memory beside its text.
    open.length += text.length - from + 48;
    return open.length > MAX_LINE_BYTES
      ? this.giveUp(open, `is longer than the limit of ${MAX_LINE_BYTES / 2 ** 20} MB`)
      : text.length;
  }

  private finish(open: OpenObject, end: number): number {
    const { first, column, later } = open;
    const texts = [first, ...later].map(({ text, ending }, at) =>
      (at === later.length ? text.slice(0, end) : text + ending).slice(at === 0 ? column : 0),
    );
    const source = sourceOf(texts.join(''));
    if (source.value === undefined && later.length > 0) return this.giveUp(open, 'is not valid');
    this.open = undefined;
    if (source.value === undefined) this.sink.broken(first.number, 'is not valid');
    else this.sink.object(source, first.number);
    return end;
  }

  private giveUp({ first, later }: OpenObject, why: string): number {
    this.open = undefined;
    this.brokenIndent = indentOf(first.text);
    this.sink.broken(first.number, why);
    for (const line of later.reverse()) this.waiting.push(line);
    return Infinity;
  }
}
