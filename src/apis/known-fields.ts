/** Servers ignore a field that they do not know, so a misspelt one would pass for a setting that changes nothing. */
import { closest, distance } from 'fastest-levenshtein';
import type { JsonObject } from '../base/json';
import { quote } from '../base/quote';
import { FIELDS_OF_OTHER_SERVERS } from './fields';

const OF_LLAMA_SERVER = [
  ...['dynatemp_range', 'dynatemp_exponent', 'top_n_sigma', 'xtc_probability', 'xtc_threshold', 'tfs_z'],
  ...['dry_multiplier', 'dry_base', 'dry_allowed_length', 'dry_penalty_last_n', 'dry_sequence_breakers'],
  ...[
    'mirostat',
    'mirostat_tau',
    'mirostat_eta',
    'adaptive_target',
    'adaptive_decay',
    'min_keep',
    'samplers',
  ],
  ...[
    'logit_bias',
    'ignore_eos',
    'penalize_nl',
    'n_predict',
    'n_keep',
    'n_discard',
    'n_indent',
    'n',
    'n_cmpl',
  ],
  ...[
    'grammar',
    'grammar_lazy',
    'grammar_triggers',
    'json_schema',
    'preserved_tokens',
    'parallel_tool_calls',
  ],
  ...['n_probs', 'post_sampling_probs', 'timings_per_token', 'return_tokens', 'return_progress', 'verbose'],
  ...['cache_prompt', 'n_cache_reuse', 'id_slot', 'lora', 't_max_predict_ms', 'backend_sampling'],
  ...['reasoning_format', 'thinking_budget_tokens', 'parse_tool_calls', 'max_completion_tokens'],
  ...['speculative.n_max', 'speculative.n_min', 'speculative.p_min'],
];
const KNOWN = [...OF_LLAMA_SERVER, ...FIELDS_OF_OTHER_SERVERS];
const MOST_TYPOS = 3;

export function unknownFieldWarnings(fields: JsonObject): string[] {
  return Object.keys(fields)
    .filter((name) => !KNOWN.includes(name))
    .map((name) => {
      const nearest = closest(name, KNOWN);
      const guess = distance(name, nearest) <= MOST_TYPOS ? ` Did you mean ${quote(nearest)}?` : '';
      return `${quote(name)} is no field that Tokenscope knows, so the server may ignore it.${guess}`;
    });
}
