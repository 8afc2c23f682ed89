/** What llama-server adds to a frame of any API: counts, timings and `__verbose`. */
import { asCount, asNumber, asObject, asString, type JsonObject } from '../base/json';
import { generationSettingsRecords } from './generation-settings';
import type { Reply } from './reply';

/** The number of tokens generated so far. */
export function generatedCount(frame: JsonObject): number | undefined {
  return (
    asCount(asObject(frame.timings)?.predicted_n) ??
    asCount(frame.tokens_predicted) ??
    asCount(asObject(frame.usage)?.completion_tokens)
  );
}

export function readTimings(reply: Reply, frame: JsonObject): void {
  const timings = asObject(frame.timings);
  reply.drafted ||= (asCount(timings?.draft_n_accepted) ?? 0) > 0;
  // The first token's figure divides by a time of almost nothing.
  if ((asCount(timings?.predicted_n) ?? 0) > 1) {
    reply.tokensPerSecond = asNumber(timings?.predicted_per_second) ?? reply.tokensPerSecond;
  }
}

/** `result` is `__verbose`, or the last frame of `/completion`, which is the same thing. */
export function readResult(reply: Reply, result: JsonObject | undefined): void {
  const settings = asObject(result?.generation_settings);
  if (settings === undefined) return;
  for (const record of generationSettingsRecords(settings, 'verbose', reply.sink.request())) {
    reply.sink.record(record);
  }
  const prompt = asString(result?.prompt);
  if (prompt !== undefined) reply.sink.record({ type: 'prompt', text: prompt });
}
