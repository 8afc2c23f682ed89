/** One turn ends where the other goes on. */
import { dialectById } from '../dialects/registry';
import type { AnalysedTurn } from '../turn/types';

export function wasCut({ message, end }: AnalysedTurn): boolean {
  if (message?.finishReason) return message.finishReason === 'length';
  return end?.reason === 'client-left' || end?.reason === 'server-lost';
}

/** Withheld or unspelled tokens at the end may hold closing markers. One alone is the end of the turn. */
function isEndSeen({ tokens, textInferred }: AnalysedTurn): boolean {
  if (textInferred) return false;
  if (tokens.count < 2) return true;
  const last = tokens.at(tokens.count - 1);
  return last.piece !== null || (last.origin !== 'withheld' && tokens.at(tokens.count - 2).piece !== null);
}

/** Sources differ in whether they show the token that ends a turn. */
function hasMoreThanItsEnd({ text, dialect, server }: AnalysedTurn, offset: number): boolean {
  const endings = [...(dialectById(dialect)?.endOfTurn ?? []), server?.eosToken ?? ''];
  return endings.reduce((rest, ending) => rest.replace(ending, ''), text.slice(offset)).trim() !== '';
}

/** The last token that `short` shows stands at the same position in `long`. */
export function areInStep(short: AnalysedTurn, long: AnalysedTurn): boolean {
  for (let index = Math.min(short.tokens.count, long.tokens.count) - 1; index >= 0; index--) {
    const [own, other] = [short.tokens.at(index), long.tokens.at(index)];
    if (typeof own.piece === 'string' && typeof other.piece === 'string') return own.piece === other.piece;
  }
  return false;
}

/** Given that all of `short`'s text agrees with `long`'s up to `offset`. */
export function endsEarly(short: AnalysedTurn, long: AnalysedTurn, offset: number): boolean {
  if (wasCut(short)) {
    if (short.tokens.count < long.tokens.count && areInStep(short, long)) return true;
    // What is left may be only what `short` withheld.
    const isAsLong = short.tokens.count > 0 && short.tokens.count === long.tokens.count;
    return wasCut(long)
      ? !isAsLong && isEndSeen(short) && hasMoreThanItsEnd(long, offset)
      : offset < long.text.length;
  }
  return (
    short.dialect === long.dialect &&
    isEndSeen(short) &&
    !long.textInferred &&
    hasMoreThanItsEnd(long, offset)
  );
}
