import type { Dialect } from '../dialects/dialect';
import { locateMessage, receivedCall } from '../dialects/locate';
import { TurnScanner } from '../dialects/scanner';
import type { Call, Scan, TextRange } from '../dialects/types';
import { parseJson } from '../base/json';
import type { ClientCall } from '../apis/message';
import { offeredTools } from './dialect-choice';
import type { Evidence } from './evidence';
import { withTextCall } from './text-call';
import { TurnText } from './turn-text';

/** Bare text may have been given any type, so a string also equals what it spells. */
function sameValue(a: unknown, b: unknown): boolean {
  if (typeof a === 'string' && typeof b !== 'string') return sameValue(parseJson(a) ?? null, b);
  if (typeof b === 'string' && typeof a !== 'string') return sameValue(b, a);
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a === b;
  const others = new Map<string, unknown>(Object.entries(b));
  const members: [string, unknown][] = Object.entries(a);
  if (members.length !== others.size) return false;
  return members.every(([key, value]) => others.has(key) && sameValue(value, others.get(key)));
}

function sameCall(written: Call, delivered: ClientCall): boolean {
  const received = receivedCall(delivered);
  return written.name === received.name && sameValue(written.arguments, received.arguments);
}

function hasEveryCall(written: readonly Call[], delivered: readonly ClientCall[]): boolean {
  // The call in the same place is tried first, which spares a search of them all.
  return delivered.every(
    (one, at) => (written[at] && sameCall(written[at], one)) || written.some((call) => sameCall(call, one)),
  );
}

/** The turn's text and its spans under one dialect. It only moves forward, and is replaced when the past changes. */
export class Reading {
  readonly text: TurnText;
  ended = false;
  /** The calls are the client's, found in the text, and not what a dialect read from it. */
  located = false;
  private scanner: TurnScanner | null = null;

  constructor(
    readonly dialect: Dialect | null,
    private readonly evidence: Evidence,
  ) {
    this.text = new TurnText(dialect, evidence.log, evidence.reply);
  }

  get revision(): number {
    return (this.scanner?.revision ?? 0) + (this.located && this.ended ? 1 : 0);
  }

  /** The calls as the dialect read them, even where the client's are shown in their place. */
  get written(): readonly Call[] {
    return this.scanner?.result().calls ?? [];
  }

  /** The text starts a call as only this family does. */
  get showsDialect(): boolean {
    const { text } = this.text;
    return Boolean(this.dialect?.signature.test(text) || this.dialect?.bareCall?.test(text));
  }

  /** A prompt that became known later shows it to be wrong. */
  get isRefuted(): boolean {
    return this.scanner?.assumesOpener === true && this.promptClosesReasoning();
  }

  private get reasoning(): readonly TextRange[] {
    return this.scanner?.reasoning ?? [];
  }

  /** Where a lazy grammar sleeps. On a build that leaves it asleep over a call, the client gets no such call. */
  sleepingRanges({ calls, spans }: Scan): { ranges: readonly TextRange[]; wakesAt?: number } {
    const { reasoning, dialect } = this;
    const { reply } = this.evidence;
    const last = reasoning.at(-1);
    const opener =
      dialect?.reasoning.endsAtCall && last?.end === Infinity
        ? calls.find(({ start }) => start >= last.start)
        : undefined;
    if (!last || !opener || (reply.started && !reply.raw && reply.message.calls.length === 0))
      return { ranges: reasoning };
    // A marker may open the section before the call's own.
    const wakesAt =
      spans.findLast(({ kind, end }) => kind === 'reasoning' && end <= opener.start)?.end ?? last.start;
    return { ranges: [...reasoning.slice(0, -1), { start: last.start, end: wakesAt }], wakesAt };
  }

  advance(ended: boolean): Scan {
    const { reply, rawText } = this.evidence;
    if (!this.ended) {
      const added = this.text.advance(ended, rawText);
      if (this.dialect && added !== '') {
        this.scanner ??= this.newScanner(this.dialect);
        // The prompt may become known at any time.
        if (this.promptClosesReasoning()) this.scanner.startAfterReasoning();
        this.scanner.push(added);
      }
      if (ended) this.scanner?.end();
      this.ended = ended;
    }
    const scan = this.scanner?.result();
    scan?.calls.forEach((call, at) => {
      const delivered = reply.message.calls[at]?.name === call.name;
      if (delivered && call.problems.length > 0)
        call.problems = call.problems.filter((one) => !one.forgivable);
    });
    // What the client received is evidence, so it wins over a reading that rests on implied text or a dialect that does not fit.
    const isDoubtful = ended && (this.text.hasImplied || scan?.calls.length === 0 || !this.showsDialect);
    this.located = !scan || (isDoubtful && !hasEveryCall(scan.calls, reply.message.calls));
    const read =
      scan && !this.located ? scan : locateMessage(this.text.text, reply.started ? reply.message : null);
    const byAgent = ended ? withTextCall(read, this.text.text, this.evidence) : undefined;
    this.located ||= byAgent !== undefined;
    return byAgent ?? read;
  }

  private newScanner(dialect: Dialect): TurnScanner {
    // A fine-tune may keep a family's calls and end its turn with a token of its own.
    const own = this.evidence.server?.eosToken;
    const endOfTurn = own ? [...dialect.endOfTurn, own] : dialect.endOfTurn;
    return new TurnScanner(
      { ...dialect, endOfTurn },
      this.promptOpensReasoning(),
      offeredTools(this.evidence),
    );
  }

  private promptClosesReasoning(): boolean {
    const closer = this.dialect?.reasoning.close ?? '';
    return closer !== '' && (this.evidence.prompt?.slice(-100).trimEnd().endsWith(closer) ?? false);
  }

  private promptOpensReasoning(): boolean {
    const { prompt, reply } = this.evidence;
    const opener = this.dialect?.reasoning.open ?? '';
    if (opener === '' || this.text.text.trimStart().startsWith(opener.slice(0, 1))) return false;
    return reply.deltas[0]?.kind === 'reasoning' || (prompt?.slice(-100).trimEnd().endsWith(opener) ?? false);
  }
}
