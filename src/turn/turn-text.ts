import type { Dialect } from '../dialects/dialect';
import type { Reply } from '../apis/reply';
import { Column, firstWhere } from './column';
import { GapFiller, unlistedEnd } from './gap-filler';
import { WITHHELD, type TokenLog } from './token-log';
import type { Gap } from './types';

/** Joins the tokens into the turn's text, with implied text in the gaps, and knows each token's range. */
export class TurnText {
  text = '';
  readonly gaps: Gap[] = [];
  /** Some of the text comes from the parsed message. */
  hasImplied = false;
  readonly starts = new Column(Int32Array);
  readonly ends = new Column(Int32Array);
  /** It has taken deltas that came with no token, or the closing markers, and cannot take more tokens. */
  tookRest = false;
  private readonly filler: GapFiller;
  private readonly decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  private midCharacter = false;
  private deltasRead = 0;
  private fresh: string[] = [];
  private length = 0;

  constructor(
    private readonly dialect: Dialect | null,
    private readonly log: TokenLog,
    private readonly reply: Reply,
  ) {
    this.filler = new GapFiller(dialect, reply.message);
  }

  /** The number of positions that have a range. */
  get count(): number {
    return this.ends.length;
  }

  gapAt(index: number): Gap | null {
    const gap = this.gaps[firstWhere(this.gaps.length, (at) => (this.gaps[at]?.first ?? 0) > index) - 1];
    return gap && index < gap.first + gap.count ? gap : null;
  }

  /** Takes in what is new, and gives the text that this added. `raw` is the model's text, where that is all there is. */
  advance(ended: boolean, raw: string): string {
    const { log } = this;
    for (let index = this.count; index < log.count; index++) {
      if (log.rowAt(index) !== WITHHELD) this.addToken(index);
    }
    if (!log.hasObserved || ended) this.addRest(ended, raw);
    const added = this.fresh.join('');
    this.fresh = [];
    this.text += added;
    return added;
  }

  private addToken(index: number): void {
    const row = this.log.rowAt(index);
    this.readDeltas(this.log.deltaCount(row));
    const withheld = index - this.count;
    const own = this.ownText(index, row);
    const start = this.length;
    if (this.reply.streamed && own !== null && own !== '' && (withheld > 0 || !this.log.positionsExact)) {
      this.append(this.filler.before(own) ?? (withheld > 0 ? this.filler.rest(false) : ''), true);
    }
    // The start of a character has no text yet to be found by.
    if (this.reply.streamed && own === '' && withheld > 0 && this.midCharacter)
      this.append(this.filler.rest(false), true);
    let text = own;
    if (text === null) {
      // A token with no text of its own takes its delta; what else is missing belongs to the gap before it.
      const rest = this.reply.streamed ? this.filler.rest(false) : '';
      const delta = this.reply.deltas[this.deltasRead - 1]?.text ?? '';
      text = withheld > 0 && rest.endsWith(delta) ? delta : rest;
      this.append(rest.slice(0, rest.length - text.length), true);
    }
    this.addGap(withheld, start);
    this.starts.push(this.length);
    this.append(text, own === null);
    this.ends.push(this.length);
  }

  private ownText(index: number, row: number): string | null {
    const { piece } = this.log.entry(row);
    if (piece === null) return null;
    const afterUnknown = this.log.entry(this.log.rowAt(index - 1)).piece === null;
    const whole = afterUnknown ? this.log.wholeCharacter(row) : undefined;
    if (typeof piece !== 'string' && whole === undefined) {
      this.midCharacter = true;
      return this.decoder.decode(Uint8Array.from(piece), { stream: true });
    }
    const broken = this.midCharacter ? this.decoder.decode() : '';
    this.midCharacter = false;
    return broken + (typeof piece === 'string' ? piece : (whole ?? ''));
  }

  private addRest(ended: boolean, raw: string): void {
    const { log, reply } = this;
    const start = log.hasObserved ? this.length : 0;
    const withheld = log.count - this.count;
    this.readDeltas(reply.deltas.length);
    if (!log.hasObserved && raw !== '') this.append(raw.slice(this.length), false);
    else if (!log.hasObserved || (reply.streamed && (withheld > 0 || !log.positionsExact))) {
      const { finishReason } = reply.message;
      this.append(
        this.filler.rest(ended && (finishReason === 'stop' || finishReason === 'tool_calls')),
        true,
      );
    } else if (!reply.streamed && withheld > 0 && reply.message.finishReason !== 'length')
      this.append(unlistedEnd(this.dialect, reply, this.text + this.fresh.join('')), true);
    this.tookRest = this.length > 0;
    if (ended) this.addGap(withheld, start);
  }

  private addGap(count: number, start: number): void {
    if (count === 0) return;
    this.gaps.push({ first: this.count, count, start, end: this.length, reason: null });
    for (let at = 0; at < count; at++) {
      this.starts.push(at === 0 ? start : this.length);
      this.ends.push(this.length);
    }
  }

  private readDeltas(count: number): void {
    for (; this.deltasRead < count; this.deltasRead++) {
      const delta = this.reply.deltas[this.deltasRead];
      if (delta) this.filler.add(delta);
    }
  }

  private append(text: string, implied: boolean): void {
    if (text === '') return;
    this.fresh.push(text);
    this.length += text.length;
    this.hasImplied ||= implied;
    this.filler.advance(text);
  }
}
