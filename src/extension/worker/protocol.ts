/** What the extension host and an analysis worker say to each other. One worker holds one transcript. */
import * as v from 'valibot';
import type { InRun } from '../../app/in-run';
import { isObject } from '../../base/json';
import { count, text } from '../../trace/fields';
import type { AnalysisOptions } from '../../turn/options';
import type { Finding, TurnSummary } from '../../turn/types';
import type { TurnId } from '../../view/turn-source';

/** A transcript to follow, or an unreadable one to wait for. */
export interface WorkerOptions {
  path: string;
  awaited?: true;
  analysis?: AnalysisOptions;
}

/** A turn and perhaps a token or a character in it. */
const PLACE = v.object({
  /** `null` is the newest. */
  turn: v.nullable(text),
  token: v.optional(count),
  offset: v.optional(count),
});
export type Place = v.InferOutput<typeof PLACE>;

export type Headline = Pick<Finding, 'severity' | 'mended'>;

export interface TurnRow {
  id: TurnId;
  file: string;
  /** Which of that file's turns it is. */
  turn: number;
  /** `null` until the turn has been analysed. */
  summary: (Omit<TurnSummary, 'findings'> & { headlines: Headline[]; isMendable: boolean }) | null;
}

const view = count;

export const TO_WORKER = v.variant('type', [
  v.object({ type: v.literal('reread'), analysis: v.custom<AnalysisOptions>(isObject) }),
  v.object({ type: v.picklist(['open-view', 'close-view']), view }),
  v.object({ type: v.literal('from-view'), view, message: v.unknown() }),
  v.object({ type: v.literal('reveal'), view, place: PLACE }),
  v.object({ type: v.literal('ask-in-run'), turn: text }),
]);

export const FROM_WORKER = v.variant('type', [
  v.object({ type: v.picklist(['alive', 'readable']) }),
  v.object({ type: v.literal('unreadable'), message: text }),
  v.object({ type: v.literal('question'), question: text }),
  v.object({ type: v.literal('in-run'), answer: v.optional(v.custom<InRun>(isObject)) }),
  v.object({ type: v.literal('to-view'), view, message: v.unknown() }),
  v.object({
    type: v.literal('turns'),
    count,
    changed: v.array(v.tuple([count, v.custom<TurnRow>(isObject)])),
  }),
]);

export type ToWorker = v.InferOutput<typeof TO_WORKER>;
export type FromWorker = v.InferOutput<typeof FROM_WORKER>;

export const HEARTBEAT_MS = 500;
