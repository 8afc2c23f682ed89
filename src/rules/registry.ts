import { alteredCopy } from './altered-copy';
import { anomalousPrefix } from './anomalous-prefix';
import { anomalousSuffix } from './anomalous-suffix';
import { brokenHistory } from './broken-history';
import { callInReasoning } from './call-in-reasoning';
import { duplicateKey, invalidJson, malformedCall } from './call-problems';
import { doubleEncoded } from './double-encoded';
import { grammarOverride } from './grammar-override';
import { grammarViolation } from './grammar-violation';
import { leakedMarker } from './leaked-marker';
import { parserMismatch } from './parser-mismatch';
import { repetition } from './repetition';
import type { Rule } from './rule';
import { schemaViolation } from './schema-violation';
import { serverError } from './server-error';
import { streamProtocol } from './stream-protocol';
import { truncatedCall } from './truncated-call';
import { unknownTool } from './unknown-tool';
import { unparsedCall } from './unparsed-call';

/** Causes come before their consequences: where two findings are one fault, the earlier rule gives the headline. */
export const RULES: readonly Rule[] = [
  brokenHistory,
  repetition,
  grammarViolation,
  malformedCall,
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
];
