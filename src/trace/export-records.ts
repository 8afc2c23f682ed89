/** The records that an export holds in place of raw frames. */
import {
  asArray,
  asCount,
  asNumber,
  asObject,
  asOneOf,
  asString,
  isDefined,
  isObject,
  type JsonObject,
} from '../base/json';

const DELTA_KINDS = ['reasoning', 'content', 'call', 'arguments'] as const;
export const SEVERITIES = ['error', 'warning', 'note'] as const;
export const CAUSES = ['grammar', 'sampler', 'model', 'parser', 'client', 'unknown'] as const;

/** One addition to the client's message. It belongs to the next `token` record. */
export interface DeltaRecord {
  type: 'delta';
  kind: (typeof DELTA_KINDS)[number];
  /** For `call`, the tool's name. */
  text: string;
  call?: number;
  id?: string;
}

/** The rest of what the frames said. */
export interface ReplyRecord {
  type: 'reply';
  parsed: boolean;
  streamed: boolean;
  raw: boolean;
  postSampling: boolean;
  count: number;
  numbered: boolean;
  tokensPerSecond?: number;
  finishReason?: string;
  statedFinish: boolean;
  errors: string[];
  garbage: string[];
  breaches: { message: string; call?: number }[];
}

export interface ExportedFinding {
  rule: string;
  severity: (typeof SEVERITIES)[number];
  cause: (typeof CAUSES)[number];
  proven: boolean;
  message: string;
  evidence: string[];
  token?: number;
  range?: { start: number; end: number };
  call?: number;
  tool?: string;
  argument?: string;
  emitted?: string;
  meant?: string;
  stray?: string;
  /** The position of its headline in the list. */
  under?: number;
  /** The rules found it in the redacted turn too, with the same cause. */
  recomputable: boolean;
}

export interface FindingsRecord {
  type: 'findings';
  /** Where the reporter overrode the detected one. */
  chosenDialect?: string;
  list: ExportedFinding[];
}

function strings(value: unknown): string[] {
  return asArray(value).map(asString).filter(isDefined);
}

export function checkDelta(line: JsonObject): DeltaRecord | undefined {
  const kind = asOneOf(line.kind, DELTA_KINDS);
  return (
    kind && {
      type: 'delta',
      kind,
      text: asString(line.text) ?? '',
      call: asCount(line.call),
      id: asString(line.id),
    }
  );
}

export function checkReply(line: JsonObject): ReplyRecord {
  return {
    type: 'reply',
    parsed: line.parsed === true,
    streamed: line.streamed === true,
    raw: line.raw === true,
    postSampling: line.postSampling === true,
    count: asCount(line.count) ?? 0,
    numbered: line.numbered !== false,
    tokensPerSecond: asNumber(line.tokensPerSecond),
    finishReason: asString(line.finishReason),
    statedFinish: line.statedFinish === true,
    errors: strings(line.errors),
    garbage: strings(line.garbage),
    breaches: asArray(line.breaches)
      .filter(isObject)
      .map(({ message, call }) => ({ message: asString(message) ?? '', call: asCount(call) })),
  };
}

function checkFinding(finding: JsonObject): ExportedFinding {
  const [start, end] = [asCount(asObject(finding.range)?.start), asCount(asObject(finding.range)?.end)];
  return {
    rule: (asString(finding.rule) ?? '').replace(/[^\w-]/g, '').slice(0, 60),
    severity: asOneOf(finding.severity, SEVERITIES) ?? 'note',
    cause: asOneOf(finding.cause, CAUSES) ?? 'unknown',
    proven: finding.proven === true,
    message: asString(finding.message) ?? '',
    evidence: strings(finding.evidence),
    token: asCount(finding.token),
    range: start === undefined || end === undefined ? undefined : { start, end },
    call: asCount(finding.call),
    tool: asString(finding.tool),
    argument: asString(finding.argument),
    emitted: asString(finding.emitted),
    meant: asString(finding.meant),
    stray: asString(finding.stray),
    under: asCount(finding.under),
    recomputable: finding.recomputable !== false,
  };
}

export function checkFindings(line: JsonObject): FindingsRecord {
  return {
    type: 'findings',
    chosenDialect: asString(line.chosenDialect),
    list: asArray(line.list).filter(isObject).map(checkFinding),
  };
}
