import { pieceLabel, samePiece, type Piece } from '../trace/piece';

export interface VocabularyEntry {
  readonly id: number | null;
  /** `null` until some frame or record gives the text. */
  piece: Piece | null;
}

/** The distinct tokens of a turn, so that each occurrence is one number. */
export class Vocabulary {
  /** Goes up when the text of a token that was already in use is learnt. */
  revision = 0;
  private readonly entries: VocabularyEntry[] = [];
  private readonly byId = new Map<number, number>();
  private readonly bySpelling = new Map<string, number>();

  entry(reference: number): VocabularyEntry {
    return this.entries[reference] ?? { id: null, piece: null };
  }

  pieceOf(id: number): Piece | null {
    return this.entry(this.byId.get(id) ?? -1).piece;
  }

  texts(): string[] {
    return this.entries.flatMap(({ piece }) => (typeof piece === 'string' ? [piece] : []));
  }

  /** Mostly control tokens. */
  unspelledIds(): number[] {
    return [...this.byId.keys()].filter((id) => this.pieceOf(id) === null);
  }

  /** An empty piece counts as unknown: it is how servers show a control token. */
  intern(id: number | null, given: Piece | null): number {
    const piece = given === null || given.length === 0 ? null : given;
    const known = id === null ? undefined : this.byId.get(id);
    if (known !== undefined) {
      const entry = this.entry(known);
      if (entry.piece === null && piece !== null) {
        entry.piece = piece;
        this.revision++;
      }
      if (piece === null || samePiece(entry.piece, piece)) return known;
    } else if (id !== null) {
      this.byId.set(id, this.entries.length);
      return this.entries.push({ id, piece }) - 1;
    }
    return this.internSpelling(id, piece);
  }

  /** For text that may not be the token's own piece, and so must teach nothing about its ID. */
  internSpelling(id: number | null, piece: Piece | null): number {
    const key = `${id ?? ''} ${piece === null ? '' : `=${pieceLabel(piece)}`}`;
    const reference = this.bySpelling.get(key) ?? this.entries.push({ id, piece }) - 1;
    this.bySpelling.set(key, reference);
    return reference;
  }
}
