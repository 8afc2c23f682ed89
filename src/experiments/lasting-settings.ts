/** The fork's slots keep some settings until a request replaces them, so an experiment must not send those. */
import { capabilitiesOf } from '../trace/capabilities';
import type { AnalysedTurn } from '../turn/types';
import type { JsonObject } from '../base/json';

const LASTING = ['logit_bias', 'ignore_eos', 'samplers', 'dry_sequence_breakers'];

/** The names of those in `settings` that the turn's server may keep for later requests. */
export function lastingSettings({ server }: AnalysedTurn, settings: JsonObject = {}): string[] {
  if (capabilitiesOf(server).has('forgets-settings')) return [];
  return LASTING.filter((name) => (settings[name] ?? false) !== false);
}
