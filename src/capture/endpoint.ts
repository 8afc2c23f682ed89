/** What the recorder needs to know about one API. */
import type { JsonObject } from '../trace/json';
import type { NoteRecord, ServerRecord } from '../trace/records';

export interface PlanContext {
  server: ServerRecord;
  /** How many candidates to ask for with each token. */
  candidates: number;
  /** Whether to ask for `__verbose`, which is then taken out of the reply. */
  askVerbose: boolean;
}

export interface Plan {
  /** Members to set in the request. */
  added: JsonObject;
  notes: NoteRecord[];
  /** Takes what `added` provoked out of one event's data or a whole body, given as latin1. */
  restore(json: string): string;
}

export interface Endpoint {
  paths: readonly string[];
  plan(request: JsonObject, context: PlanContext): Plan;
  /** Whether this event's data ends a stream, so that an agent that hangs up now has missed nothing. */
  isLastEvent(data: string): boolean;
}

export const UNCHANGED: Plan = { added: {}, notes: [], restore: (json) => json };
