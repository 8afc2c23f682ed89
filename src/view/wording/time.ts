/** Where the time went, in words. */
import { TIME_PARTS, type TimePart, type TimeSpent, totalOf } from '../../conversation/time';
import { seconds } from '../story-rows';

/** A smaller share of the whole is not worth its words. */
const NOTICED_SHARE = 0.01;

export const TIME_LABELS: Record<TimePart, string> = {
  reading: 'reading anew',
  rereading: 'rereading',
  generating: 'generating',
  tools: 'tools',
  other: 'other',
};

/** The largest first. */
export function noticedParts(time: TimeSpent): TimePart[] {
  const least = NOTICED_SHARE * totalOf(time);
  return TIME_PARTS.filter((part) => time[part] > least).sort((a, b) => time[b] - time[a]);
}

/** Such as "12.0 s rereading, 3.1 s generating". Empty where nothing but `other` is known. */
export function timeText(time: TimeSpent | null): string {
  if (time === null || time.other === totalOf(time)) return '';
  return noticedParts(time)
    .map((part) => `${seconds(time[part])} ${TIME_LABELS[part]}`)
    .join(', ');
}
