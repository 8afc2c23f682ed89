import { isFault } from '../../turn/summary';
import type { Finding } from '../../turn/types';
import type { TurnSource } from '../../view/turn-source';

/** Where one turn of several is needed: the first with an error or a warning, or else the last. */
export function notableTurn(
  source: TurnSource,
  wanted: (finding: Finding) => boolean = isFault,
  onTurn?: (index: number) => void,
): number {
  for (let index = 0; index < source.turnCount - 1; index++) {
    onTurn?.(index);
    if (source.turn(index).findings.some(wanted)) return index;
  }
  return source.turnCount - 1;
}
