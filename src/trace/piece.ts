import { asCount } from '../base/json';

/** What a token spells: text, or bytes where they are not valid UTF-8 on their own. */
export type Piece = string | readonly number[];

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function pieceFromBytes(bytes: ArrayLike<number>): Piece {
  const first = bytes[0] ?? 0;
  // Lone bytes are common among candidates, and need no decoder.
  if (bytes.length === 1) return first < 0x80 ? String.fromCharCode(first) : [first];
  const raw = Uint8Array.from(bytes);
  const text = decoder.decode(raw);
  if (!text.includes('\uFFFD')) return text;
  const again = encoder.encode(text);
  return again.length === raw.length && again.every((byte, at) => byte === raw[at]) ? text : Array.from(raw);
}

export function samePiece(a: Piece | null, b: Piece | null): boolean {
  if (a === null || b === null || typeof a === 'string' || typeof b === 'string') return a === b;
  return a.length === b.length && a.every((byte, at) => byte === b[at]);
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
