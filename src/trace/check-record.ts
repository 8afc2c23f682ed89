/** Turns a parsed line into a record, keeping only the fields that have the right type. */
import { checkDelta, checkFindings, checkReply } from './export-records';
import {
  asArray,
  asBoolean,
  isObject,
  asCount,
  asNumber,
  asObject,
  asOneOf,
  asString,
  isDefined,
  type JsonObject,
} from '../base/json';
import { asPiece } from './piece';
import {
  END_REASONS,
  EXPERIMENT_KINDS,
  GRAMMAR_SOURCES,
  SERVER_FLAVORS,
  TRACE_SOURCES,
  TRIGGER_KINDS,
  VERDICTS,
  type CandidateRecord,
  type ExperimentRun,
  type GrammarTrigger,
  type TraceRecord,
} from './records';

type Checkers = {
  [Type in TraceRecord['type']]: (line: JsonObject) => Extract<TraceRecord, { type: Type }> | undefined;
};

function when<T, R>(required: T | undefined, make: (value: T) => R): R | undefined {
  return required === undefined ? undefined : make(required);
}

function checkCandidate(value: unknown): CandidateRecord | undefined {
  const candidate = asObject(value);
  return when(asNumber(candidate?.logprob), (logprob) => ({
    id: asCount(candidate?.id),
    piece: asPiece(candidate?.piece) ?? '',
    logprob,
  }));
}

function checkTrigger(value: unknown): GrammarTrigger | undefined {
  const trigger = asObject(value);
  return when(asOneOf(trigger?.kind, TRIGGER_KINDS), (kind) => ({
    kind,
    value: asString(trigger?.value) ?? '',
    token: asCount(trigger?.token),
  }));
}

function checkRun(run: JsonObject): ExperimentRun {
  return {
    label: asString(run.label) ?? '',
    text: asString(run.text) ?? '',
    faulty: asBoolean(run.faulty),
    odds: asNumber(run.odds),
  };
}

const CHECKERS: Checkers = {
  header: (line) =>
    when(asCount(line.version), (version) => ({
      type: 'header',
      format: 'tokenscope',
      version,
      source: asOneOf(line.source, TRACE_SOURCES) ?? 'import',
      started: asString(line.started),
      label: asString(line.label),
    })),
  request: (line) =>
    when(asString(line.body), (body) => ({
      type: 'request',
      path: asString(line.path) ?? '',
      body,
      added: asObject(line.added),
    })),
  server: (line) => ({
    type: 'server',
    flavor: asOneOf(line.flavor, SERVER_FLAVORS) ?? 'unknown',
    capabilities: Array.isArray(line.capabilities)
      ? line.capabilities.map(asString).filter(isDefined)
      : undefined,
    model: asString(line.model),
    build: asString(line.build),
    template: asString(line.template),
    eosToken: asString(line.eosToken),
    defaults: asObject(line.defaults),
  }),
  response: (line) =>
    when(asCount(line.status), (status) => ({
      type: 'response',
      t: asNumber(line.t),
      status,
      contentType: asString(line.contentType),
    })),
  frame: (line) => ({
    type: 'frame',
    t: asNumber(line.t),
    event: asString(line.event),
    json: line.json,
    text: asString(line.text),
    base64: asString(line.base64),
  }),
  token: (line) =>
    when(asCount(line.index), (index) => ({
      type: 'token',
      index,
      origin: line.origin === 'recovered' ? 'recovered' : 'observed',
      t: asNumber(line.t),
      id: asCount(line.id),
      piece: asPiece(line.piece),
      logprob: asNumber(line.logprob),
      candidates: asArray(line.candidates).map(checkCandidate).filter(isDefined),
      completes: asString(line.completes),
      redacted: asBoolean(line.redacted),
      listed: asBoolean(line.listed),
      refused: when(asCount(asObject(line.refused)?.id), (id) => ({
        id,
        piece: asPiece(asObject(line.refused)?.piece) ?? '',
      })),
    })),
  text: (line) => when(asString(line.text), (text) => ({ type: 'text', text })),
  grammar: (line) =>
    when(asString(line.text), (text) => ({
      type: 'grammar',
      source: asOneOf(line.source, GRAMMAR_SOURCES) ?? 'log',
      text,
      lazy: line.lazy === true,
      triggers: asArray(line.triggers).map(checkTrigger).filter(isDefined),
      generationPrompt: asString(line.generationPrompt),
    })),
  settings: (line) => when(asObject(line.values), (values) => ({ type: 'settings', values })),
  prompt: (line) => when(asString(line.text), (text) => ({ type: 'prompt', text })),
  note: (line) =>
    when(asString(line.message), (message) => ({ type: 'note', code: asString(line.code) ?? '', message })),
  piece: (line) => when(asCount(line.id), (id) => ({ type: 'piece', id, piece: asPiece(line.piece) ?? '' })),
  gap: (line) =>
    when(asCount(line.index), (index) => ({ type: 'gap', index, reason: asString(line.reason) ?? '' })),
  experiment: (line) =>
    when(asCount(line.token), (token) => ({
      type: 'experiment',
      kind: asOneOf(line.kind, EXPERIMENT_KINDS) ?? 'branch',
      started: asString(line.started),
      token,
      lead: asString(line.lead) ?? '',
      runs: asArray(line.runs).filter(isObject).map(checkRun),
      summary: asString(line.summary) ?? '',
      findingToken: asCount(line.findingToken),
      cause: asOneOf(line.cause, VERDICTS),
    })),
  delta: checkDelta,
  reply: checkReply,
  findings: checkFindings,
  end: (line) => ({
    type: 'end',
    t: asNumber(line.t),
    reason: asOneOf(line.reason, END_REASONS) ?? 'stopped',
    message: asString(line.message),
  }),
};

function isKnownType(type: string): type is TraceRecord['type'] {
  return Object.hasOwn(CHECKERS, type);
}

/** `unknown` is a record of a later release, which readers skip. */
export function checkRecord(value: unknown): TraceRecord | 'unknown' | 'invalid' {
  const line = asObject(value);
  const type = asString(line?.type);
  if (line === undefined || type === undefined) return 'invalid';
  return isKnownType(type) ? (CHECKERS[type](line) ?? 'invalid') : 'unknown';
}
