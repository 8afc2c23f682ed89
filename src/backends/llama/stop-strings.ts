/** Finds the chunk in which a stop string ends. All text here is latin1: one character for each byte. */
import { asArray, asObject, asString, isDefined, parseJson, type JsonObject } from '../../base/json';

function bytesOf(entry: JsonObject | undefined): string {
  return Buffer.from(asArray(entry?.bytes).map(Number)).toString('latin1');
}

/** The function that it gives must see every unfinished chunk of one stream, in order. */
export function stopWatcher(stop: unknown): (json: string) => boolean {
  const listed = typeof stop === 'string' ? [stop] : asArray(stop).map(asString).filter(isDefined);
  const stops = listed.filter(Boolean).map((text) => Buffer.from(text).toString('latin1'));
  if (stops.length === 0) return () => false;
  const longest = Math.max(...stops.map(({ length }) => length));
  /** By choice: what the server holds back, as a stop string may be starting. */
  const held = new Map<unknown, string>();

  return (json) => {
    const choice = asObject(asArray(asObject(parseJson(json))?.choices)[0]);
    const entry = asObject(asArray(asObject(choice?.logprobs)?.content)[0]);
    const candidates = asArray(entry?.top_logprobs ?? entry?.top_probs).map(asObject);
    const piece = bytesOf(candidates.find((candidate) => candidate?.id === entry?.id));
    const released = bytesOf(entry);
    const isShort = !released.endsWith(piece);
    // A chat stream leaves held tokens out, so there only a stop string can cut a piece short.
    if (choice?.delta !== undefined) return isShort;
    const text = (held.get(choice?.index) ?? '') + piece;
    held.set(choice?.index, isShort ? text.slice(-longest) : '');
    return isShort && stops.some((one) => text.includes(one));
  };
}
