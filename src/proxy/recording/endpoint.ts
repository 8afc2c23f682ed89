/** What the recorder needs to know about one API. */
import type { JsonObject } from '../../base/json';
import type { NoteRecord, ServerRecord } from '../../trace/records';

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
  /** The first is the one that Tokenscope itself uses. */
  paths: readonly [string, ...string[]];
  /** The server turns a `converted` request into a chat request, and its reply has no tokens. */
  kind: 'chat' | 'raw' | 'converted';
  /** Whether its replies have `__verbose` on a server that shows it. */
  hasVerbose?: boolean;
  asChat?: (request: JsonObject) => JsonObject;
  plan(request: JsonObject, context: PlanContext): Plan;
  /** Whether this event's data ends a stream, so that an agent that hangs up now has missed nothing. */
  isLastEvent(data: string): boolean;
}

export const UNCHANGED: Plan = { added: {}, notes: [], restore: (json) => json };
