/** A turn under OpenTelemetry's GenAI conventions, as plain data. Whatever quotes the conversation is behind `withContent`. */
import { basename } from 'node:path';
import type { Attributes } from '@opentelemetry/api';
import type { Message } from '../apis/api';
import { parseRequest } from '../apis/conversation';
import { asNumber, asString, parseJson } from '../base/json';
import { SERVER_NAMES } from '../trace/records';
import type { Evidence } from '../turn/evidence';
import { isFault } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';

export interface TurnSpan {
  name: string;
  traceparent: string | undefined;
  /** Both in milliseconds since 1970. */
  start: number;
  end: number;
  failed: boolean;
  attributes: Attributes;
  /** The attributes of one event for each finding. */
  findings: Attributes[];
}

const SAMPLER_FIELDS = ['temperature', 'top_p', 'top_k', 'seed', 'frequency_penalty', 'presence_penalty'];

function partsOf({ role, text, reasoning, calls, callId }: Omit<Message, 'hasMedia' | 'failed'>): unknown[] {
  if (role === 'tool') return [{ type: 'tool_call_response', id: callId, response: text }];
  return [
    ...(reasoning ? [{ type: 'reasoning', content: reasoning }] : []),
    ...(text ? [{ type: 'text', content: text }] : []),
    ...calls.map(({ id, name, arguments: given }) => ({
      ...{ type: 'tool_call', id, name },
      arguments: parseJson(given) ?? given,
    })),
  ];
}

function contentOf({ message, text }: AnalysedTurn, history: readonly Message[]): Attributes {
  const role = 'assistant';
  const reply = { role, callId: '', reasoning: '', calls: [], ...message, text: message?.content ?? text };
  return {
    'gen_ai.input.messages': JSON.stringify(
      history.map((said) => ({ role: said.role, parts: partsOf(said) })),
    ),
    'gen_ai.output.messages': JSON.stringify([
      { role, parts: partsOf(reply), finish_reason: message?.finishReason ?? 'unknown' },
    ]),
  };
}

function errorType({ end, outcome }: AnalysedTurn, { status }: Evidence): string | undefined {
  if (outcome !== 'failed') return undefined;
  if (status !== null && status >= 400) return String(status);
  return end && end.reason !== 'complete' ? end.reason : '_OTHER';
}

export function spanOf(turn: AnalysedTurn, evidence: Evidence, file: string, withContent: boolean): TurnSpan {
  const { header, server, settings, usage, findings } = turn;
  const body = evidence.requestBody;
  const { tools, messages } = parseRequest(body);
  const operation = body?.prompt === undefined ? 'chat' : 'text_completion';
  const model = asString(body?.model) ?? server?.model;
  const faults = findings.filter((finding) => isFault(finding) && finding.under === null);
  const error = errorType(turn, evidence);
  const duration = Math.max(0, turn.end?.t ?? 0);
  const start = Date.parse(header?.started ?? '') || Date.now() - duration;
  const eventOf = (finding: Finding): Attributes => ({
    'gen_ai.evaluation.name': finding.rule,
    'gen_ai.evaluation.score.label': finding.severity,
    'gen_ai.evaluation.explanation': withContent ? finding.message : undefined,
    'tokenscope.finding.cause': finding.cause,
    'tokenscope.finding.proven': finding.proven,
    'tokenscope.finding.headline': finding.under === null,
    'tokenscope.finding.token': finding.token ?? undefined,
    // A name that the request does not offer is the model's own text.
    'gen_ai.tool.name': finding.tool && (withContent || tools?.has(finding.tool)) ? finding.tool : undefined,
  });
  return {
    name: model ? `${operation} ${model}` : operation,
    traceparent: header?.traceparent,
    start,
    end: start + duration,
    failed: error !== undefined,
    attributes: {
      'gen_ai.operation.name': operation,
      'gen_ai.provider.name': SERVER_NAMES[server?.flavor ?? 'unknown']?.toLowerCase() ?? 'unknown',
      'gen_ai.request.model': model,
      ...Object.fromEntries(SAMPLER_FIELDS.map((key) => [`gen_ai.request.${key}`, asNumber(settings[key])])),
      'gen_ai.response.model': server?.model,
      'gen_ai.response.finish_reasons': turn.message?.finishReason ? [turn.message.finishReason] : undefined,
      'gen_ai.usage.input_tokens': usage.prompt,
      'gen_ai.usage.cache_read.input_tokens': usage.reused,
      'gen_ai.usage.output_tokens': turn.tokens.count || undefined,
      'error.type': error,
      'tokenscope.trace.file': basename(file),
      'tokenscope.outcome': turn.outcome ?? undefined,
      'tokenscope.dialect': turn.dialect,
      'tokenscope.prompt.milliseconds': usage.milliseconds,
      'tokenscope.faults': faults.length,
      'tokenscope.rules': [...new Set(faults.map(({ rule }) => rule))],
      'tokenscope.causes': [...new Set(faults.map(({ cause }) => cause))],
      'tokenscope.unchecked': turn.unchecked.map(({ code }) => code),
      ...(withContent && contentOf(turn, messages)),
    },
    findings: findings.map(eventOf),
  };
}
