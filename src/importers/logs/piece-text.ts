import type { Piece } from '../../trace/piece';

const LONE_BYTE = /^(?:byte: \\x([\da-f]{2})|<0x([89a-f][\da-f])>)$/i;
const SPELLED_BYTES = /^(?:<0x[\da-f]{2}>){2,}$/i;

/** A piece as a dump or log prints it. Part of a character may be spelled out in hexadecimal. */
export function printedPiece(text: string): Piece {
  if (!LONE_BYTE.test(text) && !SPELLED_BYTES.test(text)) return text;
  return [...text.matchAll(/x([\da-f]{2})/gi)].map(([, hex = '']) => parseInt(hex, 16));
}
