/** Ollama gives U+FFFD for each byte of a split character, even in `bytes`. The delivered text has the real ones. */
import { type Piece, pieceBytes, pieceFromBytes } from '../../trace/piece';
import type { ReplySink, WireToken } from '../reply';

const UNKNOWN_BYTE = -1;
/** Parts of the message that may come after the tokens in question, or be spelled otherwise in them. */
const MAX_SHIFT = 4096;

export function textOf({ released }: WireToken): string {
  return typeof released === 'string' ? released : '';
}

function bytesOf(token: WireToken): number[] {
  return Array.from(textOf(token)).flatMap((character) =>
    character === '\uFFFD' ? UNKNOWN_BYTE : Array.from(pieceBytes(character)),
  );
}

function isAscii(byte: number): boolean {
  return byte >= 0 && byte < 0x80;
}

/** Where `pattern` last fits. Only bytes outside ASCII are compared, as a parser rewrites the rest. */
function lastFit(bytes: readonly number[], pattern: readonly number[]): number | undefined {
  const last = bytes.length - pattern.length;
  for (let at = last; at >= Math.max(0, last - MAX_SHIFT); at--) {
    if (pattern.every((byte, offset) => byte === UNKNOWN_BYTE || byte === bytes[at + offset])) return at;
  }
  return undefined;
}

export class SplitCharacters {
  /** From the first broken token on, those that are not all ASCII. */
  private waiting: { token: WireToken; index: number }[] = [];

  constructor(private readonly sink: ReplySink) {}

  /** Gives the token as far as it is known now. */
  take(token: WireToken, index: number): WireToken {
    const text = textOf(token);
    const isBroken = text.includes('\uFFFD');
    if (isBroken || (this.waiting.length > 0 && /\P{ASCII}/u.test(text))) this.waiting.push({ token, index });
    return isBroken ? { ...token, released: null } : token;
  }

  /** `delivered` is what the client has just got. */
  mend(delivered: string): void {
    if (delivered === '' || this.waiting.length === 0) return;
    const waiting = this.waiting.splice(0);
    const pattern = waiting.flatMap(({ token }) => bytesOf(token)).filter((byte) => !isAscii(byte));
    // The model may also have written U+FFFD itself, which is one unknown byte here as well.
    const real = Array.from(delivered)
      .flatMap((character) => (character === '\uFFFD' ? UNKNOWN_BYTE : Array.from(pieceBytes(character))))
      .filter((byte) => !isAscii(byte));
    const start = lastFit(real, pattern);
    if (start === undefined) return;
    let at = start;
    for (const { token, index } of waiting) {
      const bytes = bytesOf(token).map((byte) => (isAscii(byte) ? byte : (real[at++] ?? UNKNOWN_BYTE)));
      if (textOf(token).includes('\uFFFD'))
        this.replace(token, index, bytes.includes(UNKNOWN_BYTE) ? textOf(token) : pieceFromBytes(bytes));
    }
  }

  private replace(token: WireToken, index: number, piece: Piece): void {
    const candidates = token.candidates.map((candidate) =>
      candidate.logprob === token.logprob && candidate.piece === token.released
        ? { ...candidate, piece }
        : candidate,
    );
    const logprob = token.logprob ?? undefined;
    this.sink.record({ type: 'token', index, origin: 'observed', piece, logprob, candidates });
  }
}
