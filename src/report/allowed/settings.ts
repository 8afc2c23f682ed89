/** The settings that a default report keeps: numbers, switches and keywords, each by its name. */
import { asArray, asObject, isObject, type JsonObject } from '../../base/json';
import { wordSet } from '../redaction/names';
import type { Gate } from './gate';
import { isMarkup, LEFT_OUT } from './markup';

const NAMES = wordSet(`seed temperature top_k top_p min_p typical_p typ_p tfs_z top_n_sigma min_keep
  dynatemp_range dynatemp_exponent xtc_probability xtc_threshold adaptive_target adaptive_decay
  repeat_last_n repeat_penalty presence_penalty frequency_penalty penalize_nl
  dry_multiplier dry_base dry_allowed_length dry_penalty_last_n
  mirostat mirostat_tau mirostat_eta mirostat_lr mirostat_ent samplers backend_sampling
  max_tokens max_completion_tokens max_output_tokens n_predict num_predict n_keep num_keep n_discard n_ctx num_ctx
  n n_cmpl ignore_eos stream include_usage cache_prompt raw truncate shift store
  n_probs logprobs top_logprobs post_sampling_probs timings_per_token return_tokens verbose
  parallel_tool_calls parse_tool_calls tool_choice grammar_lazy add_generation_prompt
  reasoning_format reasoning_in_content reasoning_effort reasoning_budget reasoning_budget_tokens
  thinking_forced_open thinking_budget_tokens enable_thinking think effort summary budget_tokens type
  speculative.n_max speculative.n_min speculative.p_min`);
/** They hold more settings. */
const GROUPS = wordSet('options chat_template_kwargs stream_options reasoning thinking');
/** Lists of texts, of which only markers and punctuation stay. */
const TEXT_LISTS = wordSet('stop stop_sequences dry_sequence_breakers');
const KEYWORDS =
  wordSet(`auto none any required minimal low medium high max concise detailed enabled disabled adaptive
  deepseek deepseek-legacy penalties dry top_n_sigma top_k tfs_z typ_p typical_p top_p min_p xtc temperature infill adaptive_p`);

export function isSetting(name: string): boolean {
  return NAMES.has(name) || GROUPS.has(name) || TEXT_LISTS.has(name);
}

function isPlain(value: unknown): boolean {
  return typeof value === 'string' ? KEYWORDS.has(value) : typeof value !== 'object' || value === null;
}

/** Nothing for what is not listed. */
export function allowedSetting(name: string, value: unknown, gate: Gate): unknown {
  if (GROUPS.has(name) && isObject(value)) {
    const flat = Object.entries(value).filter(([inner]) => !GROUPS.has(inner) || !isObject(value[inner]));
    return allowedSettings(Object.fromEntries(flat), gate);
  }
  if (TEXT_LISTS.has(name) && value !== null)
    return [value]
      .flat()
      .map((text) =>
        typeof text === 'string' && !/\d/.test(text) && isMarkup(text, gate) ? text : LEFT_OUT,
      );
  if (!isSetting(name)) return undefined;
  if (name === 'samplers' && Array.isArray(value)) return value.filter(isPlain);
  return isPlain(value) ? value : undefined;
}

export function allowedSettings(values: JsonObject, gate: Gate): JsonObject {
  const entries = Object.entries(values).map(
    ([name, value]) => [name, allowedSetting(name, value, gate)] as const,
  );
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The tokens of a bias spell words, but a reader must know that there was one. */
export function biasNotice({ logit_bias: bias }: JsonObject): JsonObject {
  const count = Object.keys(asObject(bias) ?? asArray(bias)).length;
  return count > 0 ? { logit_bias: [LEFT_OUT] } : {};
}
