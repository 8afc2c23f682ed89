/** A log prints part of a character as bytes that are not text. The reply has the whole character. */
import { pieceBytes, pieceFromBytes, type Piece } from '../../trace/piece';

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
const ASCII = /\p{ASCII}/gu;
const MAX_RUN = 64;

export function isSpoilt(piece: Piece | undefined): piece is string {
  return typeof piece === 'string' && piece.includes('\uFFFD');
}

/** The ways in which the bytes from `at` print as this piece. `bytes` has no ASCII, so that comes from the piece. */
function* readings(piece: Piece, bytes: Uint8Array, at: number): Generator<{ piece: Piece; end: number }> {
  if (!isSpoilt(piece)) {
    const own = pieceBytes(piece).filter((byte) => byte > 0x7f);
    if (own.every((byte, offset) => bytes[at + offset] === byte)) yield { piece, end: at + own.length };
    return;
  }
  const [, head = '', middle = '', tail = ''] = /^(\uFFFD*)(.*?)(\uFFFD?)$/su.exec(piece) ?? [];
  const inner = pieceBytes(middle.replace(ASCII, '')).length;
  // A character's last bytes print as one mark each, and its first bytes as one mark together.
  const least = head.length + inner + tail.length;
  for (let end = at + least; end <= Math.min(at + least + 2, bytes.length); end++) {
    const whole = [
      ...bytes.subarray(at, at + head.length),
      ...pieceBytes(middle),
      ...bytes.subarray(at + head.length + inner, end),
    ];
    if (decoder.decode(Uint8Array.from(whole)) === piece) yield { piece: pieceFromBytes(whole), end };
  }
}

/** The pieces from `index` to the next one that ends on a whole character. */
function fitRun(
  pieces: readonly (Piece | undefined)[],
  index: number,
  bytes: Uint8Array,
  at: number,
  budget: { left: number },
): { run: Piece[]; end: number } | undefined {
  if (budget.left-- <= 0 || index >= pieces.length) return undefined;
  for (const { piece, end } of readings(pieces[index] ?? '', bytes, at)) {
    const midCharacter = ((bytes[end] ?? 0) & 0xc0) === 0x80;
    const rest = midCharacter ? fitRun(pieces, index + 1, bytes, end, budget) : { run: [], end };
    if (rest) return { run: [piece, ...rest.run], end: rest.end };
  }
  return undefined;
}

/** The true pieces by position, as far as the characters beyond ASCII are the same in tokens and `text`. */
export function mendPieces(pieces: readonly (Piece | undefined)[], text: string): Map<number, Piece> {
  const mended = new Map<number, Piece>();
  const bytes = pieceBytes(text.replace(ASCII, ''));
  for (let index = 0, at = 0; index < pieces.length;) {
    const fit = fitRun(pieces, index, bytes, at, { left: MAX_RUN });
    if (fit === undefined) break;
    for (const piece of fit.run) if (isSpoilt(pieces[index++])) mended.set(index - 1, piece);
    at = fit.end;
  }
  return mended;
}

/** The fork spells lone bytes. After a start that is lost they would be invalid UTF-8, which breaks any grammar. */
export function spoilRemainders(pieces: readonly (Piece | undefined)[]): Map<number, Piece> {
  const spoilt = new Map<number, Piece>();
  const isBytes = (piece: Piece | undefined): piece is Exclude<Piece, string> => typeof piece === 'object';
  for (let first = 0, end = 1; first < pieces.length; first = end++) {
    const isPart = (piece: Piece | undefined): boolean => isBytes(piece) || isSpoilt(piece);
    if (!isPart(pieces[first])) continue;
    while (isPart(pieces[end])) end++;
    const run = pieces.slice(first, end);
    if (!run.some(isSpoilt)) continue;
    run.forEach((piece, at) => {
      if (isBytes(piece)) spoilt.set(first + at, decoder.decode(pieceBytes(piece)));
    });
  }
  return spoilt;
}
