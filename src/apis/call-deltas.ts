/** Tool-call deltas that break OpenAI's protocol, so that clients put them together wrongly. */
import { asCount, asObject, asString, isObject, type JsonObject } from '../base/json';
import type { Reply } from './reply';

export const OBJECT_ARGUMENTS = "A call's arguments come as an object, where clients expect a string";

/** Call it before the delta is added. */
export function checkCallDelta(reply: Reply, key: number, delta: JsonObject): void {
  const { calls } = reply.message;
  const known = reply.callOf(key);
  const open = calls[known ?? -1];
  const breach = (message: string): void => reply.breach(message, known ?? calls.length);
  const target = asObject(delta.function);
  const id = asString(delta.id);
  const name = asString(target?.name);

  if (isObject(target?.arguments)) breach(OBJECT_ARGUMENTS);
  if (asCount(delta.index) === undefined)
    breach("A call's delta has no `index`, so clients cannot tell which call it is part of");
  if (open === undefined) {
    if (key !== calls.length)
      breach("The calls' indices do not count up from 0, which leaves holes in a client's list");
    if (!name) breach("A call's first delta has no name, which most clients need");
    else if (!id) breach("A call's first delta has no ID, which most clients need");
  } else if (id && open.id && id !== open.id) {
    breach('Deltas with different IDs share one index, so clients either join two calls or split one');
  } else if (name && name === open.name) {
    breach("A call's name comes again in a later delta, so clients that join deltas double it");
  } else if (id && id === open.id) {
    breach("A call's ID comes again in a later delta, so clients that join deltas double it");
  }
}
