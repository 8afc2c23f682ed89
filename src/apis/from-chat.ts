/** What an API needs to answer in its own form, when the server was asked through the chat route. */
import type { JsonObject } from '../base/json';
import type { ClientMessage, Delta } from './message';

/** The chat reply so far. */
export interface ChatReply {
  id: string;
  model: string;
  message: ClientMessage;
  /** In tokens. `cached` is absent where the server does not say. */
  usage: { evaluated: number; cached?: number; generated: number };
}

/** Writes one reply. Each method gives events, whose `type` is also their name. */
export interface ReplyWriter {
  /** The reply's ID, where it is not that of the chat reply. */
  readonly responseId?: string;
  opening(reply: ChatReply): JsonObject[];
  delta(delta: Delta, reply: ChatReply): JsonObject[];
  closing(reply: ChatReply): JsonObject[];
  /** An unstreamed reply. */
  whole(reply: ChatReply): JsonObject;
  /** An error in the middle of a stream, as the text of its event. */
  error(error: JsonObject): string;
}

export interface Translation {
  /** What in the request cannot be carried over faithfully, as a noun; nothing if all can. */
  obstacle(body: JsonObject): string | undefined;
  writer(): ReplyWriter;
}
