import type { Piece } from '../../trace/piece';
import type { NoteRecord } from '../../trace/records';

const LONE_BYTE = /^(?:byte: \\x([\da-f]{2})|<0x([89a-f][\da-f])>)$/i;
const SPELLED_BYTES = /^(?:<0x[\da-f]{2}>){2,}$/i;

/** A piece as a dump or log prints it. Part of a character may be spelled out in hexadecimal. */
export function printedPiece(text: string): Piece {
  if (!LONE_BYTE.test(text) && !SPELLED_BYTES.test(text)) return text;
  return [...text.matchAll(/x([\da-f]{2})/gi)].map(([, hex = '']) => parseInt(hex, 16));
}

/** `piece` is what follows the opening quote so far. One that ends in a quote may yet be a piece such as `'\n`. */
export function continuesPiece(piece: string, line: string): boolean {
  return !/'\s*$/.test(piece) || /^\s*'$/.test(line) || line === '';
}

/** The text between a piece's quotes, given what follows the opening one. */
export function closedPiece(rest: string): string | undefined {
  const printed = rest.trimEnd();
  return printed.endsWith("'") ? printed.slice(0, -1) : undefined;
}

/** The token that a line of the fork's `llama.log` says was sampled and then refused. */
export function refusedToken(text: string): { id: number; piece: Piece } | undefined {
  const [, id, piece] =
    /^(?:\[\d+\] )?Resampling because token (\d{1,9}): '(.*)' does not meet/s.exec(text) ?? [];
  return piece === undefined ? undefined : { id: Number(id), piece: printedPiece(piece) };
}

export function splitCharacterNote(line: number): NoteRecord {
  const message = `Line ${line} has part of a character, whose bytes did not survive as text. It shows as \uFFFD.`;
  return { type: 'note', code: 'split-character', message };
}

export function midTurnNote(what: string): NoteRecord {
  const message = `${what}, so a call that began earlier cannot be checked, and its closing marker may look stray. Copy from the turn's first token.`;
  return { type: 'note', code: 'starts-mid-turn', message };
}
