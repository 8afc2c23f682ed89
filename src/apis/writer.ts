/** Writes a reply in an API's own form: all of it for a translation, or the rest of one that the guard has held. */
import type { JsonObject } from '../base/json';
import type { ClientMessage, Delta } from './message';

/** The reply so far. */
export interface WrittenReply {
  id: string;
  model: string;
  message: ClientMessage;
  /** In tokens. `cached` is absent where the server does not say. */
  usage: { evaluated: number; cached?: number; generated: number };
}

/**
 * What an event of the server's does, apart from its text and calls. One that `closes` ends a part of the reply, to
 * which nothing can be added after it. One that is `foreign` holds something that Tokenscope could not write again.
 */
export type EventRole = 'plain' | 'closes' | 'foreign';

/** Writes one reply. What gives a string gives whole events, as they go on the wire. */
export interface ReplyWriter {
  /** The reply's ID, where the writer makes its own. */
  readonly responseId?: string;
  readonly streamType: string;
  /** Nothing if the stream has begun. */
  opening(reply: WrittenReply): string;
  delta(delta: Delta, reply: WrittenReply): string;
  closing(reply: WrittenReply): string;
  /** An unstreamed reply. */
  whole(reply: WrittenReply): JsonObject;
  /** An error in the middle of a stream. */
  error(error: JsonObject): string;
  /** Sees each of the server's events, or its whole reply, to learn how the server writes. */
  study(frame: JsonObject): EventRole;
  /** The client is about to get this event of the server's. Gives other text for it, where a keep-alive makes that necessary. */
  follow(frame: JsonObject): string | undefined;
  /** Keeps a client from hanging up. Unless it is `urgent`, the reply that the client puts together shows no trace of it. */
  keepAlive(urgent: boolean): string;
}

export const SSE_TYPE = 'text/event-stream';
export const SSE_COMMENT = ': keep-alive\n\n';

export function dataEvent(event: JsonObject): string {
  return `data: ${JSON.stringify(event)}\n\n`;
}

/** For the APIs whose events are named by their `type`. */
export function namedEvents(...events: JsonObject[]): string {
  return events.map((event) => `event: ${String(event.type)}\n${dataEvent(event)}`).join('');
}
