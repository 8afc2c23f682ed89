/** llama-server's flags for request fields. */
import type { JsonObject } from '../../base/json';
import type { ServerRecord } from '../../trace/records';

const FLAGS: Readonly<Record<string, string>> = {
  temperature: '--temp',
  repeat_penalty: '--repeat-penalty',
  presence_penalty: '--presence-penalty',
  frequency_penalty: '--frequency-penalty',
  dry_multiplier: '--dry-multiplier',
  xtc_probability: '--xtc-probability',
  typical_p: '--typical',
  top_n_sigma: '--top-nsigma',
  dynatemp_range: '--dynatemp-range',
  mirostat: '--mirostat',
  adaptive_target: '--adaptive-target',
  max_tokens: '--n-predict',
};
const FLAGS_OF_FORK = { ...FLAGS, top_n_sigma: '--top-n-sigma' };

export function flagsFor({ flavor }: ServerRecord, fields: JsonObject): string | undefined {
  const flags: typeof FLAGS = flavor === 'fork' ? FLAGS_OF_FORK : FLAGS;
  const given = Object.entries(fields).map(([name, value]) =>
    Object.hasOwn(flags, name) ? `${flags[name] ?? ''} ${JSON.stringify(value)}` : undefined,
  );
  return given.length === 0 || given.includes(undefined) ? undefined : given.join(' ');
}
