/** With `sendLoadingState`, llama-swap streams its progress as reasoning, which no model wrote. */
import { asArray, asObject, asString, type JsonObject } from '../base/json';
import type { Reply } from './reply';

/** The bar's newline may come in a frame of its own. */
const OPENING = /^━+\n?$/;
const loading = new WeakSet<Reply>();

export function isLoadingProgress(reply: Reply, frame: JsonObject): boolean {
  const text = asString(asObject(asObject(asArray(frame.choices)[0])?.delta)?.reasoning_content);
  if (text === undefined || frame.id !== undefined) return false;
  if (OPENING.test(text) && reply.deltas.length === 0 && !loading.has(reply)) {
    loading.add(reply);
    const message = 'The agent also got llama-swap’s loading messages as reasoning. They are left out here.';
    reply.sink.record({ type: 'note', code: 'loading-progress', message });
  }
  return loading.has(reply);
}
