/**
 * What a gap's tokens must spell. A test that is too strict could rule out the truth and leave a wrong filling
 * alone, so this one ignores what a server's parser drops or makes up: whitespace, markers and call numbers.
 * Text is compared as bytes, one to a character, since tokens end inside characters.
 */
import type { AnalysedTurn } from '../turn/types';
import type { Dialect } from '../dialects/dialect';
import type { TextRange } from '../dialects/types';
import { asString, isDefined } from '../base/json';
import { pieceBytes, type Piece } from '../trace/piece';

export function byteText(piece: Piece): string {
  return Buffer.from(pieceBytes(piece)).toString('latin1');
}

export interface Spelled {
  piece: Piece | null;
  control: boolean;
}

/** The parts of the range that the client received. */
function receivedText({ spans, text }: AnalysedTurn, { start, end }: TextRange): string[] {
  return spans
    .filter(
      (span) => span.end > start && span.start < end && span.kind !== 'marker' && span.kind !== 'syntax',
    )
    .map((span) => {
      const part = text.slice(Math.max(start, span.start), Math.min(end, span.end));
      return byteText(span.kind === 'value' ? part : part.trim());
    });
}

export class GapFit {
  private readonly markers: string[];
  private readonly enders: string[];
  private readonly stops: string[];
  private readonly implied: string;
  private readonly received: string[];
  /** The token after the gap, with which it may share a character. */
  private readonly after: string;
  private readonly ending: 'token' | 'stop' | 'cut';
  /** Without a dialect, the text between what the client received can be anything. */
  private readonly layoutKnown: boolean;

  /** `end` is the first position after the gap. */
  constructor(turn: AnalysedTurn, dialect: Dialect | undefined, first: number, end: number) {
    const { tokens, message, settings, text } = turn;
    const next = end < tokens.count ? tokens.at(end) : null;
    const range = {
      start: tokens.at(first).start,
      end: next?.piece ? next.end : (next?.start ?? text.length),
    };
    this.after = byteText(next?.piece ?? '');
    this.implied = byteText(text.slice(range.start, range.end));
    this.received = receivedText(turn, range);
    this.enders = [...(dialect?.endOfTurn ?? []), turn.server?.eosToken].filter(isDefined).map(byteText);
    const { calls, reasoning } = dialect ?? {};
    this.markers = [...(calls?.openers ?? []), ...(calls?.markers ?? []), reasoning?.open, reasoning?.close]
      .filter(isDefined)
      .map(byteText)
      .concat(this.enders)
      .filter((marker) => marker.length > 1)
      .sort((a, b) => b.length - a.length);
    this.stops = [settings.stop].flat().map(asString).filter(isDefined).filter(Boolean).map(byteText);
    const finished = (message?.finishReason ?? 'length') !== 'length';
    this.ending = next ? 'token' : finished ? 'stop' : 'cut';
    this.layoutKnown = this.ending !== 'cut' && (dialect !== undefined || message?.calls.length === 0);
  }

  /** Whether more tokens could make these a filling. */
  allows(tokens: readonly Spelled[]): boolean {
    const text = this.textOf(tokens);
    if (this.enders.includes(byteText(tokens.at(-1)?.piece ?? ''))) return false;
    if (this.stops.some((stop) => text.includes(stop))) return false;
    if (!this.layoutKnown) return true;
    const target = this.skeleton(this.implied, tokens);
    const unfinished = this.ending === 'stop' ? [...this.markers, ...this.stops] : this.markers;
    for (let at = text.length; at >= Math.max(0, text.length - 80); at--) {
      const rest = text.slice(at);
      if (rest !== '' && !unfinished.some((marker) => marker.startsWith(rest))) continue;
      if (target.startsWith(this.skeleton(text.slice(0, at), tokens))) return true;
    }
    return false;
  }

  fits(tokens: readonly Spelled[]): boolean {
    let text = this.textOf(tokens) + this.after;
    const last = tokens.at(-1);
    const ended = this.enders.includes(byteText(last?.piece ?? ''));
    if (this.ending === 'stop') {
      const stop = Math.min(...this.stops.map((word) => text.indexOf(word)).filter((at) => at !== -1));
      if (stop === Infinity && !ended && !last?.control) return false;
      if (stop !== Infinity) return this.spells(text.slice(0, stop), tokens, true);
    } else if (ended) return false;
    // The token after the gap may itself end inside a character.
    if (this.ending === 'token')
      text = byteText(new TextDecoder().decode(Buffer.from(text, 'latin1'), { stream: true }));
    return this.spells(text, tokens, false);
  }

  /** After a stop string, the implied text has closing markers that were never written. */
  private spells(text: string, tokens: readonly Spelled[], stopped: boolean): boolean {
    let at = 0;
    for (const part of this.received) {
      at = text.indexOf(part, at);
      if (at === -1) return false;
      at += part.length;
    }
    if (!this.layoutKnown) return true;
    const [written, target] = [this.skeleton(text, tokens), this.skeleton(this.implied, tokens)];
    return stopped ? target.startsWith(written) : written === target;
  }

  private textOf(tokens: readonly Spelled[]): string {
    return tokens.map(({ piece }) => byteText(piece ?? '')).join('');
  }

  private skeleton(text: string, tokens: readonly Spelled[]): string {
    const controls = tokens.filter(({ control }) => control).map(({ piece }) => byteText(piece ?? ''));
    return [...this.markers, ...controls]
      .reduce((rest, marker) => rest.replaceAll(marker, ''), text)
      .replace(/[ \t\r\n\d]/g, '');
  }
}
