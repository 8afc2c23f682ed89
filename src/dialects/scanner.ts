import { Markers, type Scanning } from './cursor';
import type { Dialect } from './dialect';
import { NO_PATH, ScanState } from './scan-state';
import type { Scan, TextRange, ToolSchemas } from './types';

/** What stands before a marker in the middle of a sentence. */
const IN_SENTENCE = /[ `"'(]/;

/** Reads a turn's raw text, chunk by chunk, into spans and calls. Where the chunks are cut changes nothing. */
export class TurnScanner {
  /** Goes up when spans that were already given out have changed. */
  revision = 0;
  /** From each opener to the end of its closer, calls included. An open one ends at `Infinity`. */
  readonly reasoning: TextRange[] = [];
  /** A closer came with no opener, and the prompt was taken to hold that. */
  assumesOpener = false;
  private readonly state: ScanState;
  private readonly run: Scanning<void>;
  private sawReasoningMarker = false;

  /** `startsInReasoning` says that the prompt has opened the reasoning. */
  constructor(
    private readonly dialect: Dialect,
    startsInReasoning = false,
    tools: ToolSchemas | null = null,
  ) {
    this.state = new ScanState(tools, dialect.endOfTurn);
    this.state.inReasoning = startsInReasoning;
    if (startsInReasoning) this.reasoning.push({ start: 0, end: Infinity });
    this.run = this.scanTurn();
  }

  /** The prompt has closed the reasoning, so a closer in the text puts nothing before it inside. */
  startAfterReasoning(): void {
    this.sawReasoningMarker = true;
  }

  push(text: string): void {
    this.state.cursor.feed(text);
    this.run.next();
  }

  end(): void {
    this.state.cursor.ended = true;
    this.run.next();
  }

  result(): Scan {
    const { spans, calls, cursor, call } = this.state;
    const start = spans.at(-1)?.end ?? 0;
    if (start === cursor.length) return { spans, calls };
    // Text that is held back, because it may be the start of a marker, a name or a key.
    const held = { start, end: cursor.length, call: call ? calls.length - 1 : null, path: NO_PATH };
    return { spans: [...spans, { ...held, kind: call ? 'syntax' : this.proseKind() }], calls };
  }

  private proseKind(): 'reasoning' | 'content' {
    return this.state.inReasoning ? 'reasoning' : 'content';
  }

  private *scanTurn(): Scanning<void> {
    const { state } = this;
    const { reasoning, calls, endOfTurn } = this.dialect;
    const { openers, weakOpeners = [], outerMarkers = calls.markers } = calls;
    const resume = new Markers([reasoning.open, reasoning.close, ...openers, ...outerMarkers, ...endOfTurn]);
    const markers = new Markers([...resume.all, ...weakOpeners]);
    const labelProse = (text: string): void => {
      state.afterProse ||= /\S/.test(text);
      state.label(this.proseKind());
    };
    for (;;) {
      const marker = yield* state.cursor.takeUntil(markers, labelProse);
      if (marker === null) return;
      if (yield* this.isTalkedAbout(marker)) {
        labelProse(state.cursor.take(marker.length));
        continue;
      }
      if (openers.includes(marker) || weakOpeners.includes(marker)) yield* calls.scan(state, marker, resume);
      else {
        state.inSection = false;
        state.take(marker.length, 'marker');
        if (marker === reasoning.open || marker === reasoning.close)
          this.setReasoning(marker === reasoning.open);
      }
      state.afterProse = false;
      yield* state.skipSpace('marker');
    }
  }

  private *isTalkedAbout(marker: string): Scanning<boolean> {
    const { state, dialect } = this;
    const before = state.afterProse ? state.cursor.previous : '';
    const afterBacktick = before === '`';
    if (afterBacktick && (yield* state.cursor.peek(marker.length + 1)).endsWith('`')) return true;
    const doubtful = dialect.calls.openers.includes(marker)
      ? state.inReasoning || IN_SENTENCE.test(before)
      : dialect.calls.weakOpeners?.includes(marker) === true;
    return doubtful && !(yield* dialect.calls.beginsCall(state, marker));
  }

  private setReasoning(inside: boolean): void {
    const { state } = this;
    // A closer with no opener: the prompt had opened the reasoning, so all so far was inside it.
    if (!inside && !state.inReasoning && !this.sawReasoningMarker && !this.dialect.reasoning.closesAnyPart) {
      for (const span of state.spans) if (span.kind === 'content') span.kind = 'reasoning';
      for (const call of state.calls) call.inReasoning = true;
      this.reasoning.push({ start: 0, end: Infinity });
      this.assumesOpener = true;
      this.revision++;
    }
    const last = this.reasoning.at(-1);
    if (!inside && last?.end === Infinity) last.end = state.cursor.offset;
    if (inside && !state.inReasoning) this.reasoning.push({ start: state.cursor.offset, end: Infinity });
    this.sawReasoningMarker = true;
    state.inReasoning = inside;
  }
}

export function scanText(dialect: Dialect, text: string, tools: ToolSchemas | null = null): Scan {
  const scanner = new TurnScanner(dialect, false, tools);
  scanner.push(text);
  scanner.end();
  return scanner.result();
}
