/** Scanners are generators that yield when they run out of text, so each reads like a plain parser. */
export type Scanning<T> = Generator<undefined, T, undefined>;

/** Every look ahead is bounded, so scanning stays linear. */
const MAX_LOOKAHEAD = 300;

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Fixed strings to stop at. The longest wins where one begins another. */
export class Markers {
  readonly all: readonly string[];
  private pattern: RegExp | undefined;
  private readonly longest: number;

  constructor(markers: Iterable<string>) {
    this.all = [...new Set(markers)].filter(Boolean).sort((a, b) => b.length - a.length);
    this.longest = this.all[0]?.length ?? 0;
  }

  find(text: string, from: number): RegExpExecArray | null {
    this.pattern ??= new RegExp(this.all.map(escapeRegExp).join('|') || '(?!)', 'g');
    this.pattern.lastIndex = from;
    return this.pattern.exec(text);
  }

  /** Whether more text could make what runs from `at` to the end into a marker, or a longer one. */
  mayGrow(text: string, at: number): boolean {
    if (text.length - at >= this.longest) return false;
    const tail = text.slice(at);
    return this.all.some((marker) => marker.length > tail.length && marker.startsWith(tail));
  }

  /** Where the text stops being safe to read, because a marker may be starting. */
  safeEnd(text: string, from: number): number {
    for (let at = Math.max(from, text.length - this.longest + 1); at < text.length; at++) {
      if (this.mayGrow(text, at)) return at;
    }
    return text.length;
  }
}

/** A place in text that arrives in chunks. It keeps only what is unread, so scanning stays linear. */
export class TextCursor {
  ended = false;
  /** The last character that was taken. */
  previous = '';
  private buffer = '';
  private at = 0;
  private base = 0;

  get offset(): number {
    return this.base + this.at;
  }

  /** The length of all the text so far. */
  get length(): number {
    return this.base + this.buffer.length;
  }

  feed(text: string): void {
    this.base += this.at;
    this.buffer = this.buffer.slice(this.at) + text;
    this.at = 0;
  }

  take(count: number): string {
    const text = this.buffer.slice(this.at, this.at + count);
    this.at += text.length;
    this.previous = text.at(-1) ?? this.previous;
    return text;
  }

  /** Shorter than `count` only at the end. */
  *peek(count = 1): Scanning<string> {
    while (this.buffer.length - this.at < count && !this.ended) yield;
    return this.buffer.slice(this.at, this.at + count);
  }

  /** The first character that is not whitespace, from `skip` characters ahead. */
  *peekPastSpace(skip = 0): Scanning<string> {
    for (let ahead = skip; ahead < skip + MAX_LOOKAHEAD; ahead++) {
      const next = (yield* this.peek(ahead + 1)).charAt(ahead);
      if (!/\s/.test(next)) return next;
    }
    return ' ';
  }

  /**
   * Matches what is ahead without taking it. A NUL stands for the end of the text.
   * `pattern` starts with `^`, and what it matches must still match with more text after it.
   */
  *lookAhead(pattern: RegExp, skip = 0): Scanning<RegExpExecArray | null> {
    for (;;) {
      const ahead = this.buffer.slice(this.at + skip, this.at + skip + MAX_LOOKAHEAD);
      const full = ahead.length === MAX_LOOKAHEAD;
      const match = pattern.exec(this.ended && !full ? `${ahead}\0` : ahead);
      if (match || full || this.ended) return match;
      yield;
    }
  }

  /** The marker that follows `skip` characters and any whitespace. It is empty if the text ends before or inside one. */
  *markerAhead(markers: Markers, skip: number): Scanning<{ marker: string; end: number } | null> {
    let from = skip;
    while (from < skip + MAX_LOOKAHEAD && /\s/.test((yield* this.peek(from + 1)).charAt(from))) from++;
    while (!this.ended && markers.mayGrow(this.buffer, this.at + from)) yield;
    const marker = markers.all.find((one) => this.buffer.startsWith(one, this.at + from));
    if (marker !== undefined) return { marker, end: from + marker.length };
    return markers.mayGrow(this.buffer, this.at + from)
      ? { marker: '', end: this.buffer.length - this.at }
      : null;
  }

  /** The text before the first of `stops`, not taken. `stop` is `null` at the end, or if none is near. */
  *peekUntil(stops: Markers): Scanning<{ text: string; stop: string | null }> {
    for (;;) {
      const ahead = this.buffer.slice(this.at, this.at + MAX_LOOKAHEAD);
      const found = stops.find(ahead, 0);
      const final = this.ended || ahead.length === MAX_LOOKAHEAD;
      if (found && (final || found.index < stops.safeEnd(ahead, 0))) {
        return { text: ahead.slice(0, found.index), stop: found[0] };
      }
      if (final) return { text: ahead, stop: null };
      yield;
    }
  }

  /** The marker that stands here, not taken. */
  *peekMarker(markers: Markers): Scanning<string | null> {
    while (!this.ended && markers.mayGrow(this.buffer, this.at)) yield;
    return markers.all.find((marker) => this.buffer.startsWith(marker, this.at)) ?? null;
  }

  /** Takes the run that `sticky`, a repeated character class, matches. */
  *takeWhile(sticky: RegExp, onText?: (text: string) => void): Scanning<string> {
    let run = '';
    for (;;) {
      sticky.lastIndex = this.at;
      const text = this.take(sticky.exec(this.buffer)?.[0].length ?? 0);
      run += text;
      if (text) onText?.(text);
      if (this.at < this.buffer.length || this.ended) return run;
      yield;
    }
  }

  /** Takes the text before the next marker, and gives that marker without taking it, or `null` at the end. */
  *takeUntil(markers: Markers, onText: (text: string) => void): Scanning<string | null> {
    for (;;) {
      const found = markers.find(this.buffer, this.at);
      const safe = this.ended ? this.buffer.length : markers.safeEnd(this.buffer, this.at);
      const certain = found !== null && found.index < safe;
      const text = this.take((certain ? found.index : safe) - this.at);
      if (text) onText(text);
      if (certain) return found[0];
      if (this.ended) return null;
      yield;
    }
  }
}
