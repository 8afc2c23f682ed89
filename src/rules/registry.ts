import { cacheMiss } from './conversation/cache-miss';
import { changedHistory } from './conversation/changed-history';
import { failedCall } from './conversation/failed-call';
import { hungUp } from './conversation/hung-up';
import { missingFromPrompt } from './turn/missing-from-prompt';
import { unfinishedTurn } from './turn/unfinished-turn';
import { alteredCopy } from './values/altered-copy';
import { anomalousPrefix } from './values/anomalous-prefix';
import { anomalousSuffix } from './values/anomalous-suffix';
import { brokenHistory } from './turn/broken-history';
import { callInReasoning } from './turn/call-in-reasoning';
import { contextOverflow } from './turn/context-overflow';
import { duplicateKey } from './turn/duplicate-key';
import { extraCalls } from './turn/extra-calls';
import { invalidJson } from './turn/invalid-json';
import { malformedCall } from './turn/malformed-call';
import { doubleEncoded } from './values/double-encoded';
import { grammarOverride } from './turn/grammar-override';
import { grammarViolation } from './turn/grammar-violation';
import { leakedMarker } from './turn/leaked-marker';
import { parserMismatch } from './turn/parser-mismatch';
import { repetition } from './turn/repetition';
import type { Rule } from './rule';
import { schemaViolation } from './turn/schema-violation';
import { serverError } from './turn/server-error';
import { serverWarning } from './turn/server-warning';
import { streamProtocol } from './turn/stream-protocol';
import { truncatedCall } from './turn/truncated-call';
import { unknownTool } from './turn/unknown-tool';
import { unparsedCall } from './turn/unparsed-call';

/** Causes come before their consequences: where two findings are one fault, the earlier rule gives the headline. */
export const RULES: readonly Rule[] = [
  brokenHistory,
  repetition,
  grammarViolation,
  malformedCall,
  contextOverflow,
  serverError,
  callInReasoning,
  truncatedCall,
  streamProtocol,
  parserMismatch,
  invalidJson,
  unparsedCall,
  doubleEncoded,
  leakedMarker,
  duplicateKey,
  anomalousPrefix,
  anomalousSuffix,
  alteredCopy,
  unknownTool,
  schemaViolation,
  grammarOverride,
  extraCalls,
  unfinishedTurn,
  missingFromPrompt,
  failedCall,
  changedHistory,
  hungUp,
  cacheMiss,
  serverWarning,
];

const BY_ID = new Map(RULES.map((rule) => [rule.id, rule]));

export function ruleById(id: string): Rule | undefined {
  return BY_ID.get(id);
}
