/** What a default report keeps of a reply: its form, its names, and the few words at the reported fault. */
import { asString, parseJson } from '../../base/json';
import { sharedEnds } from '../../base/shared-ends';
import { readClientCall } from '../../dialects/locate';
import type { Span, TextRange } from '../../dialects/types';
import { pathLabel } from '../../dialects/values';
import { type Piece, pieceLabel } from '../../trace/piece';
import type { AnalysedTurn, Finding, Token } from '../../turn/types';
import type { ReplyFilter } from '../filter';
import { type Cut, cutPieces, merged } from '../redaction/cuts';
import { excerptAround, faultCore, faultWordsIn } from './excerpt';
import type { Gate } from './gate';
import { cutAt, isMarkup, LEFT_OUT, markersIn, markupCuts, outside, shifted } from './markup';
import type { Names } from './names';

/** The reported finding, and this many of those that come with it. */
const MAX_CONSEQUENCES = 2;
const MAX_CANDIDATES = 5;
const NEGLIGIBLE = 0.001;
/** A token just before the fault may have been forced, and have led to it. */
const FORCED_REACH = 2;
/** What was meant counts as the words at the fault only while it differs this little from what was written. */
const SLIP = 12;
const LITERAL = /^\s*(?:true|false|null|none)\s*$/i;
const NUMBER = /^\s*-?\d[\d.e+-]*\s*$/i;

const isFree = ({ kind }: Span): boolean => kind === 'value' || kind === 'reasoning' || kind === 'content';
const overlap = (a: TextRange, b: TextRange): boolean => a.start < b.end && b.start < a.end;

/** Nothing where no words are at fault: a rule marks the last character if the fault is that nothing more came. */
function faultyRange(
  { range, token, emitted, unprovable }: Finding,
  { text, tokens }: AnalysedTurn,
): TextRange | null {
  const isEnding = range !== null && range.start >= text.length - 1 && emitted === null;
  if (isEnding || unprovable) return null;
  return range ?? (token === null ? null : tokens.at(token));
}

export class AllowedReply implements ReplyFilter {
  readonly cuts: Cut[];
  private readonly excerpts: TextRange[] = [];
  /** The positions whose candidates stay. */
  private readonly weighed = new Set<number>();

  constructor(
    private readonly turn: AnalysedTurn,
    private readonly reported: Finding | undefined,
    private readonly gate: Gate,
    private readonly names: Names,
  ) {
    const { text, spans, calls, findings } = turn;
    // Markup may hold a name, so those pass first.
    for (const { name } of calls) names.tool(name);
    for (const span of spans) if (span.kind === 'key') this.cutsOfSpan(text, span, []);
    const along = findings.filter(({ under }) => under !== null && under === reported?.id);
    const faults = reported ? [reported, ...along.slice(0, MAX_CONSEQUENCES)] : [];
    const secrets = gate.redactor.cuts(text, false, gate.redactor.cutOff(text));
    for (const fault of faults) this.admitFault(fault, secrets);
    if (reported) this.admitSlip(reported);
    this.cuts = this.cutsOf(text, spans, () => this.excerpts);
  }

  /** The client's message is mostly a part of the model's text. Where a parser has respelled it, it is read by itself. */
  cutsIn(part: string, isArguments: boolean): Cut[] {
    const start = part.trim() === '' ? -1 : this.turn.text.indexOf(part);
    if (start >= 0) {
      const within = this.cuts.filter((cut) => overlap(cut, { start, end: start + part.length }));
      return shifted(within, -start).map((cut) => ({
        ...cut,
        start: Math.max(0, cut.start),
        end: Math.min(part.length, cut.end),
      }));
    }
    const spans: Span[] = isArguments
      ? readClientCall({ id: '', name: '', arguments: part }).spans
      : [{ kind: 'content', start: 0, end: part.length, call: null, path: [] }];
    return this.cutsOf(part, spans, (span) => {
      const isAtFault =
        !isArguments || [null, pathLabel(span.path)].includes(this.reported?.argument ?? null);
      const places =
        isAtFault && isFree(span) ? faultWordsIn(part.slice(span.start, span.end), this.gate) : [];
      return shifted(places, span.start);
    });
  }

  /** An ID spells its token, so it stays only with a piece that is seen to stay. */
  keepsToken({ piece, start }: Token): boolean {
    return piece !== null && piece.length > 0 && start < this.turn.text.length;
  }

  candidates<T extends { piece: Piece; logprob?: number }>(index: number, offered: T[]): T[] {
    if (!this.weighed.has(index)) return [];
    const likeliest = offered
      .toSorted((a, b) => (b.logprob ?? 0) - (a.logprob ?? 0))
      .filter(({ logprob = 0, piece }, rank) => {
        const isChosen = pieceLabel(piece) === pieceLabel(this.turn.tokens.at(index).piece ?? '');
        return isChosen || (rank < MAX_CANDIDATES && (rank === 0 || Math.exp(logprob) >= NEGLIGIBLE));
      });
    for (const { piece } of likeliest) this.gate.admit('candidate', pieceLabel(piece));
    return likeliest;
  }

  private admitFault(fault: Finding, secrets: readonly Cut[]): void {
    const { spans, tokens } = this.turn;
    const range = faultyRange(fault, this.turn);
    if (range === null) return;
    const core = faultCore(range);
    // An empty range at a span's end is something that the span lacks.
    const home = spans.find(
      ({ start, end }) => start <= core.start && core.start < end + Number(core.start === core.end),
    );
    if (home) this.admitExcerpt(home, core, secrets);
    if (fault.token === null) return;
    const token = tokens.at(fault.token);
    for (const span of spans)
      if (!token.gap && span !== home && overlap(span, token))
        this.admitExcerpt(span, faultCore(token), secrets);
    this.weigh(fault.token);
  }

  private admitExcerpt(span: Span, core: TextRange, secrets: readonly Cut[]): void {
    const { gate, turn } = this;
    const excerpt = excerptAround(turn.text, core, span);
    const [redacted] = cutPieces(turn.text, [excerpt], secrets, gate.redactor.placeholderOf);
    const words = redacted ?? turn.text.slice(excerpt.start, excerpt.end);
    if (!isFree(span) && isMarkup(words, gate)) return;
    this.excerpts.push(excerpt);
    gate.admit('fault', (span.kind === 'value' && asString(parseJson(`"${words}"`))) || words);
  }

  private weigh(index: number): void {
    this.weighed.add(index);
    for (let earlier = Math.max(0, index - FORCED_REACH); earlier < index; earlier++)
      if (this.turn.tokens.detail(earlier).rank !== 1) this.weighed.add(earlier);
  }

  /** What was written and what was meant, where they part. */
  private admitSlip({ emitted, meant }: Finding): void {
    if (emitted === null || meant === null) return;
    const [written = '', intended = ''] = [emitted, meant].map((value) =>
      this.gate.redactor.output([value]).join(''),
    );
    const { head, tail } = sharedEnds(written, intended);
    const differing = intended.length - head - tail;
    if (differing > SLIP || differing > head + tail) return;
    for (const value of [written, intended]) {
      const core = faultCore({ start: head, end: value.length - tail });
      const { start, end } = excerptAround(value, core, { start: 0, end: value.length });
      const words = value.slice(start, end);
      if (value === intended || !this.gate.admitted('fault').includes(words)) this.gate.admit('fault', words);
    }
  }

  /** Text that no span accounts for, as at the end of an unfinished turn, is left out. */
  private cutsOf(
    text: string,
    spans: readonly Span[],
    excerptsIn: (span: Span) => readonly TextRange[],
  ): Cut[] {
    const ofSpans = spans.flatMap((span) => this.cutsOfSpan(text, span, excerptsIn(span)));
    return merged([...ofSpans, ...outside(text, spans).map((part) => cutAt(part))]);
  }

  private cutsOfSpan(text: string, span: Span, excerpts: readonly TextRange[]): Cut[] {
    const own = text.slice(span.start, span.end);
    const kept = shifted(
      excerpts.filter((excerpt) => overlap(excerpt, span)),
      -span.start,
    );
    return shifted(this.cutsOfText(own, span, kept), span.start);
  }

  private cutsOfText(text: string, { kind, path, call }: Span, kept: readonly TextRange[]): Cut[] {
    const { gate, names } = this;
    if (kind === 'marker' || kind === 'syntax') {
      const id = this.turn.calls[call ?? -1]?.id;
      return markupCuts(text, gate, kept).map((cut) =>
        id?.includes(text.slice(cut.start, cut.end)) ? cutAt(cut, gate.numbered('call', id, 5)) : cut,
      );
    }
    if (kept.length > 0) return outside(text, kept).map((part) => cutAt(part, '…'));
    if (kind === 'value' && LITERAL.test(text)) return [];
    const markers = kind === 'reasoning' || kind === 'content' ? markersIn(text, gate) : [];
    return outside(text, markers).flatMap((part) => {
      const words = text.slice(part.start, part.end);
      if (kind !== 'name' && kind !== 'key')
        return [cutAt(part, kind === 'value' && NUMBER.test(words) ? '0' : LEFT_OUT)];
      const name = kind === 'name' ? names.tool(words) : names.key(words, path.length <= 1);
      return name === words ? [] : [cutAt(part, name)];
    });
  }
}
