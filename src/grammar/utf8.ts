/** UTF-8 as llama.cpp's grammar decodes it, which is laxer than the standard. */
import { pieceBytes, type Piece } from '../trace/piece';
import { matchesChar, type CharTerminal } from './rules';

/** A character whose last `missing` bytes are still to come. */
export interface PartialChar {
  readonly bits: number;
  readonly missing: number;
}

export const NO_PARTIAL: PartialChar = { bits: 0, missing: 0 };

/** Reads up to the first NUL. `null` if the bytes cannot follow `before`. */
export function decodePiece(
  piece: Piece,
  before: PartialChar,
): { codes: number[]; partial: PartialChar } | null {
  const codes: number[] = [];
  let { bits, missing } = before;
  for (const byte of pieceBytes(piece)) {
    if (byte === 0) break;
    const continues = byte >> 6 === 2;
    if (missing > 0) {
      // Only a character begun by an earlier token has its later bytes checked.
      if (!continues && before.missing > 0 && codes.length === 0) return null;
      bits = (bits << 6) | (byte & 0x3f);
      missing--;
    } else {
      if (continues) return null;
      missing = byte < 0x80 ? 0 : byte < 0xe0 ? 1 : byte < 0xf0 ? 2 : 3;
      bits = byte & (0x7f >> missing);
    }
    if (missing === 0) codes.push(bits);
  }
  return { codes, partial: missing > 0 ? { bits, missing } : NO_PARTIAL };
}

/** A negated class refuses a partial character if it would refuse any of its completions. */
export function matchesPartial(terminal: CharTerminal, { bits, missing }: PartialChar): boolean {
  if (missing === 1 && bits < 2) return false;
  const first = bits << (6 * missing);
  const shortestForm = missing === 2 ? 0x800 : 0x10000;
  return matchesChar(terminal, first || shortestForm, first + 2 ** (6 * missing) - 1);
}
