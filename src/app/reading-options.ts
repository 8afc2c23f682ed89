/** What a user may say about how turns are read. */
import { DIALECTS, PARSED_ONLY } from '../dialects/registry';
import type { AnalysisOptions } from '../turn/options';
import type { ReadingOptions } from './api';

export const DIALECT_IDS = [...DIALECTS.map(({ id }) => id).sort(), PARSED_ONLY];

export function analysisOf({ dialect, disable, dismiss }: ReadingOptions): AnalysisOptions {
  return { dialect, disabledRules: disable, dismissed: dismiss };
}
