/** What a server says of the prompt's size and of its cache, in a frame of any API. Counts are in tokens. */
import { asCount, asNumber, asObject, type JsonObject } from '../base/json';
import type { PromptProgress } from '../trace/records';

export interface PromptUsage {
  prompt?: number;
  /** The whole prompt's size, where the server may not have read all of it. */
  needed?: number;
  /** The reply's size, with the tokens that the server does not show. */
  written?: number;
  /** How many of those the server counts as reasoning, which it need not deliver. */
  reasoning?: number;
  /** The context's size, where a frame names it. */
  contextSize?: number;
  /** How much of it came from the cache. */
  reused?: number;
  /** How long the rest took to read. */
  milliseconds?: number;
  /** How long the reply took to write. */
  writingMilliseconds?: number;
  /** The server says that it cut the prompt. */
  truncated?: boolean;
}

function ofUsage(usage: JsonObject): PromptUsage {
  const details = asObject(usage.prompt_tokens_details ?? usage.input_tokens_details);
  // Anthropic's count leaves out what was cached.
  const read = asCount(usage.cache_read_input_tokens);
  const own = asCount(usage.prompt_tokens ?? usage.input_tokens);
  const prompt =
    own === undefined ? undefined : own + (read ?? 0) + (asCount(usage.cache_creation_input_tokens) ?? 0);
  return { prompt, reused: read ?? asCount(details?.cached_tokens) };
}

/** Nothing for a frame that is not llama-server's report of its progress in the prompt. */
export function readProgress(frame: JsonObject): PromptProgress | undefined {
  const progress = asObject(frame.prompt_progress);
  if (progress === undefined) return undefined;
  const [total = 0, cache = 0, processed = 0] = [progress.total, progress.cache, progress.processed].map(
    asCount,
  );
  return { total, cache, processed, milliseconds: asNumber(progress.time_ms) ?? 0 };
}

/** Adds to `known` what this frame tells. */
export function readUsage(known: PromptUsage, frame: JsonObject): void {
  const timings = asObject(frame.timings);
  const usage = asObject(frame.usage ?? asObject(frame.message ?? frame.response)?.usage);
  if (usage !== undefined) {
    const { prompt, reused } = ofUsage(usage);
    if (prompt) Object.assign(known, { prompt, reused: reused ?? known.reused });
  }
  if (timings !== undefined) {
    const [past, written] = [asCount(timings.n_past), asCount(timings.predicted_n)];
    // The fork counts what its context holds, which lacks the token that was just written.
    if (past !== undefined && written !== undefined && past >= written) known.prompt ??= past - written + 1;
    const [reused, read] = [asCount(timings.cache_n), asCount(timings.prompt_n)];
    known.milliseconds = asNumber(timings.prompt_ms) ?? known.milliseconds;
    known.writingMilliseconds = asNumber(timings.predicted_ms) ?? known.writingMilliseconds;
    if (reused !== undefined && read !== undefined) Object.assign(known, { prompt: reused + read, reused });
    else if (read !== undefined && known.prompt !== undefined)
      known.reused ??= Math.max(0, known.prompt - read);
  }
  const nanoseconds = asNumber(frame.prompt_eval_duration);
  if (nanoseconds !== undefined) known.milliseconds = nanoseconds / 1e6;
  const writing = asNumber(frame.eval_duration);
  if (writing !== undefined) known.writingMilliseconds = writing / 1e6;
  known.prompt ??= asCount(frame.prompt_eval_count);
  known.written =
    asCount(usage?.completion_tokens ?? usage?.output_tokens ?? frame.eval_count) ?? known.written;
  const details = asObject(usage?.completion_tokens_details ?? usage?.output_tokens_details);
  known.reasoning = asCount(details?.reasoning_tokens) ?? known.reasoning;
  const refusal = asObject(frame.error);
  known.needed ??= asCount(refusal?.n_prompt_tokens);
  known.contextSize ??= asCount((refusal ?? timings)?.n_ctx);
  if ((asObject(frame.__verbose) ?? frame).truncated === true) known.truncated = true;
}
