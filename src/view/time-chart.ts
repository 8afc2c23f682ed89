/** The columns of the chart of a run's time. */
import { type TimePart, type TimeSpent, totalOf } from '../conversation/time';
import type { StoryTurn } from './model';

export { TIME_PARTS, totalOf } from '../conversation/time';

/** It stands for the turns of `ids`, and shows the slowest of them, so that no peak is averaged away. */
export interface TimeColumn {
  ids: string[];
  turn: StoryTurn;
  time: TimeSpent | null;
}

/** The turn that spent most on that part, or in all. */
export function worstTurn(turns: readonly StoryTurn[], part?: TimePart): StoryTurn | undefined {
  const spent = ({ time }: StoryTurn): number => (part ? (time?.[part] ?? 0) : totalOf(time));
  return turns.reduce<StoryTurn | undefined>(
    (worst, turn) => (worst && spent(worst) >= spent(turn) ? worst : turn),
    undefined,
  );
}

export function timeColumns(turns: readonly StoryTurn[], most: number): TimeColumn[] {
  const each = Math.max(1, Math.ceil(turns.length / most));
  const columns: TimeColumn[] = [];
  for (let at = 0; at < turns.length; at += each) {
    const members = turns.slice(at, at + each);
    const turn = worstTurn(members);
    if (turn) columns.push({ ids: members.map(({ id }) => id), turn, time: turn.time });
  }
  return columns;
}
