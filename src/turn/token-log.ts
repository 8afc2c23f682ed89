import { checkCount, MAX_CANDIDATES, MAX_TOKENS_PER_TURN } from '../base/limits';
import { pieceBytes, type Piece } from '../trace/piece';
import type { CandidateRecord, TokenRecord } from '../trace/records';
import type { WireToken } from '../apis/reply';
import { Column } from './column';
import { Vocabulary, type VocabularyEntry } from './vocabulary';

export const WITHHELD = -1;

/** The tokens as they were seen: a row for each sighting, and for each position its row or `WITHHELD`. */
export class TokenLog {
  readonly vocabulary = new Vocabulary();
  /** False once a token has come with no position, so that gaps before it may have gone unnoticed. */
  positionsExact = true;
  /** A log or a dump lists the tokens, so frames add none. */
  listed = false;
  hasProbabilities = false;
  /** The recovered tokens are only the likeliest spelling of the text. */
  onlyLikely = false;
  readonly redactedRows = new Set<number>();
  /** By position: the token that the server says the grammar refused there. */
  readonly refusals = new Map<number, number>();
  /** The first position that has changed since the last `takeFirstChanged`. */
  private firstChanged = Infinity;
  private rows = new Column(Int32Array);
  private readonly references = new Column(Int32Array);
  private readonly logprobs = new Column(Float32Array);
  private readonly times = new Column(Float64Array);
  private readonly recovered = new Column(Uint8Array);
  private readonly deltaCounts = new Column(Int32Array);
  private readonly candidateEnds = new Column(Int32Array);
  private readonly candidateReferences = new Column(Int32Array);
  private readonly candidateLogprobs = new Column(Float32Array);
  /** For the token that ends a run of split characters: the run's text, and how many bytes came before it. */
  private readonly splits = new Map<number, { text: string; spare: number }>();
  /** Text that the fork holds back while a stop string may be starting. */
  private unreleased = '';

  get count(): number {
    return this.rows.length;
  }

  get hasObserved(): boolean {
    return this.references.length > 0;
  }

  rowAt(index: number): number {
    return index >= 0 && index < this.rows.length ? this.rows.get(index) : WITHHELD;
  }

  reference(row: number): number {
    return this.references.get(row);
  }

  entry(row: number): VocabularyEntry {
    return this.vocabulary.entry(row === WITHHELD ? -1 : this.references.get(row));
  }

  logprob(row: number): number {
    return this.logprobs.get(row);
  }

  time(row: number): number {
    return this.times.get(row);
  }

  isRecovered(row: number): boolean {
    return this.recovered.get(row) === 1;
  }

  /** How many of the message's deltas had come with this token. */
  deltaCount(row: number): number {
    return this.deltaCounts.get(row);
  }

  wholeCharacter(row: number): string | undefined {
    return this.splits.get(row)?.text;
  }

  /** How much of a split character's text came before its last token. */
  bytesBefore(row: number): number {
    return this.splits.get(row)?.spare ?? 0;
  }

  candidates(row: number): { reference: number; logprob: number }[] {
    const list = [];
    for (let at = row > 0 ? this.candidateEnds.get(row - 1) : 0; at < this.candidateEnds.get(row); at++) {
      list.push({ reference: this.candidateReferences.get(at), logprob: this.candidateLogprobs.get(at) });
    }
    return list;
  }

  /** The likeliest candidate. */
  favourite(row: number): { reference: number; logprob: number } | null {
    const { candidateLogprobs: logprobs } = this;
    const end = this.candidateEnds.get(row);
    let best = row > 0 ? this.candidateEnds.get(row - 1) : 0;
    if (best === end) return null;
    for (let at = best + 1; at < end; at++) if (logprobs.get(at) > logprobs.get(best)) best = at;
    return { reference: this.candidateReferences.get(best), logprob: logprobs.get(best) };
  }

  countUnknown(): number {
    let unknown = 0;
    for (let index = 0; index < this.count; index++) {
      const row = this.rows.get(index);
      if (this.redactedRows.has(row)) continue;
      const { id, piece } = this.entry(row);
      if (id === null || piece === null || Number.isNaN(this.logprob(row))) unknown++;
    }
    return unknown;
  }

  takeFirstChanged(): number {
    const index = this.firstChanged;
    this.firstChanged = Infinity;
    return index;
  }

  addFromWire(token: WireToken, count: number | null, time: number | null, deltaCount: number): void {
    if (this.listed) return;
    const row = this.references.length;
    this.addCandidates(token.candidates);
    this.addRow(this.identify(token, row), token.logprob, time, deltaCount, false);
    if (count === null) {
      this.positionsExact = false;
      if (this.splits.has(row)) this.padTo(this.count + 1);
    } else if (count > this.count) this.padTo(count - 1);
    else if (count === this.count && this.closeUpBatch()) {
      this.rows.set(count - 1, row);
      return;
    }
    this.padTo(this.count + 1);
    this.rows.set(this.count - 1, row);
  }

  addRecord(token: TokenRecord, deltaCount: number): void {
    const replaced = this.rowAt(token.index);
    const isNew = token.index >= this.count;
    const kept = replaced !== WITHHELD ? this.deltaCount(replaced) : isNew ? deltaCount : 0;
    // A log's chunks come early or late, so only the chunk that brings a token's probability places its deltas.
    const placed = replaced === WITHHELD ? 0 : kept || (token.logprob === undefined ? 0 : deltaCount);
    this.listed ||= token.listed === true;
    if (token.refused)
      this.refusals.set(token.index, this.vocabulary.intern(token.refused.id, token.refused.piece));
    if (token.redacted) this.redactedRows.add(this.references.length);
    this.padTo(token.index + 1);
    this.rows.set(token.index, this.references.length);
    this.firstChanged = Math.min(this.firstChanged, token.index);
    this.addCandidates(token.candidates ?? []);
    if (token.completes !== undefined) {
      const spare = pieceBytes(token.completes).length - pieceBytes(token.piece ?? '').length;
      this.splits.set(this.references.length, { text: token.completes, spare });
    }
    this.addRow(
      token.redacted
        ? this.vocabulary.internSpelling(null, token.piece ?? '')
        : this.vocabulary.intern(token.id ?? null, token.piece ?? null),
      token.logprob ?? null,
      token.t ?? (replaced === WITHHELD ? null : this.time(replaced)),
      token.listed ? placed : kept,
      token.origin === 'recovered',
    );
  }

  /** A log of as many tokens, none of which is known. */
  forgotten(): TokenLog {
    const log = new TokenLog();
    log.setTotal(this.count);
    log.firstChanged = 0;
    return log;
  }

  /** Tokens that the server counted and did not send: more pieces of split characters, then the tail. */
  setTotal(total: number): void {
    let missing = total - this.count;
    if (missing > 0 && !this.positionsExact && this.splits.size > 0) {
      const spread = new Column(Int32Array);
      for (let index = 0; index < this.count; index++) {
        const row = this.rows.get(index);
        const room = Math.min(missing, (this.splits.get(row)?.spare ?? 1) - 1);
        for (let added = 0; added < room; added++, missing--) spread.push(WITHHELD);
        spread.push(row);
      }
      this.rows = spread;
      this.firstChanged = 0;
    }
    this.padTo(total);
  }

  /** The 2026 fork gives each token of a speculative batch the last one's position. */
  private closeUpBatch(): boolean {
    let free = this.count - 1;
    while (free >= 0 && this.count - free < MAX_CANDIDATES && this.rows.get(free) !== WITHHELD) free--;
    if (free < 0 || this.rows.get(free) !== WITHHELD) return false;
    for (let index = free; index < this.count - 1; index++) this.rows.set(index, this.rows.get(index + 1));
    this.firstChanged = Math.min(this.firstChanged, free);
    return true;
  }

  /** Candidates spell tokens exactly, while an entry's own text may be more or less than its piece. */
  private identify({ id, released, piece: listed }: WireToken, row: number): number {
    const piece: Piece | null = id === null ? (listed ?? null) : this.vocabulary.pieceOf(id);
    const held = this.unreleased;
    this.unreleased = released === '' && typeof piece === 'string' ? held + piece : '';
    if (piece !== null) {
      if (typeof piece !== 'string' && typeof released === 'string' && released !== '') {
        const text = released.startsWith(held) ? released.slice(held.length) : released;
        const spare = pieceBytes(text).length - piece.length;
        if (spare > 0) this.splits.set(row, { text, spare });
      }
      return this.vocabulary.intern(id, piece);
    }
    if (released === null || released.length === 0) return this.vocabulary.intern(id, null);
    const own =
      typeof released === 'string' && released.startsWith(held) ? released.slice(held.length) : released;
    return this.vocabulary.internSpelling(id, own);
  }

  private addCandidates(candidates: readonly CandidateRecord[]): void {
    for (const { id, piece, logprob } of candidates) {
      this.candidateReferences.push(this.vocabulary.intern(id ?? null, piece));
      this.candidateLogprobs.push(logprob);
    }
    this.candidateEnds.push(this.candidateReferences.length);
  }

  private addRow(
    reference: number,
    logprob: number | null,
    time: number | null,
    deltaCount: number,
    recovered: boolean,
  ): void {
    this.references.push(reference);
    this.logprobs.push(logprob ?? NaN);
    this.hasProbabilities ||= logprob !== null;
    this.times.push(time ?? NaN);
    this.deltaCounts.push(deltaCount);
    this.recovered.push(recovered ? 1 : 0);
  }

  private padTo(count: number): void {
    checkCount('The turn', count, MAX_TOKENS_PER_TURN, 'tokens');
    while (this.rows.length < count) this.rows.push(WITHHELD);
  }
}
