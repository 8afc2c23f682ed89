import { asCount } from './json';

/** What a token spells: text, or bytes where they are not valid UTF-8 on their own. */
export type Piece = string | readonly number[];

const encoder = new TextEncoder();
const strictDecoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function pieceFromBytes(bytes: ArrayLike<number>): Piece {
  try {
    return strictDecoder.decode(Uint8Array.from(bytes));
  } catch {
    return Array.from(bytes);
  }
}

export function pieceBytes(piece: Piece): Uint8Array {
  return typeof piece === 'string' ? encoder.encode(piece) : Uint8Array.from(piece);
}

/** For people: bytes are spelled `<0xF0><0x9F>`, as llama.cpp spells them. */
export function pieceLabel(piece: Piece): string {
  if (typeof piece === 'string') return piece;
  return piece.map((byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`).join('');
}

export function asPiece(value: unknown): Piece | undefined {
  if (typeof value === 'string') return value;
  if (!Array.isArray(value)) return undefined;
  const bytes = value.map(asCount);
  return bytes.every((byte): byte is number => byte !== undefined && byte < 256)
    ? pieceFromBytes(bytes)
    : undefined;
}
