/** What is said of a turn as a whole. */
import type { TurnOverview } from '../model';

export interface Calm {
  mark: 'pass' | 'note' | 'warning';
  text: string;
}

/** For a turn with no fault. Only one that came to a call or an answer gets the tick. */
export function calmLine(status: TurnOverview['status'], hasOutput: boolean, isAllChecked: boolean): Calm {
  if (status.kind === 'live') return { mark: 'note', text: 'No errors or warnings so far.' };
  if (status.kind === 'cut')
    return { mark: 'warning', text: `Not clean. ${status.text}. Nothing else was found.` };
  if (!hasOutput) return { mark: 'note', text: 'No errors or warnings in what was recorded.' };
  return {
    mark: 'pass',
    text: `No errors or warnings in ${isAllChecked ? 'this turn' : 'what could be checked'}.`,
  };
}

export function speedText(tokensPerSecond: number): string {
  return `${tokensPerSecond.toLocaleString('en-US', { maximumFractionDigits: tokensPerSecond < 10 ? 1 : 0 })} tok/s`;
}
