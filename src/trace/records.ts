/** The records of a trace. `docs/trace-format.md` is their specification, and a promise for good. */
import type { DeltaRecord, FindingsRecord, ReplyRecord } from './export-records';
import type { JsonObject } from '../base/json';
import type { Piece } from './piece';

export const FORMAT_VERSION = 1;
export const TRACE_SUFFIX = '.tokens.jsonl';

export const TRACE_SOURCES = ['proxy', 'send', 'import', 'export'] as const;
export interface HeaderRecord {
  type: 'header';
  format: 'tokenscope';
  version: number;
  source: (typeof TRACE_SOURCES)[number];
  /** ISO 8601. Every `t` is in milliseconds from here. */
  started?: string;
  /** Shown wherever the turn is shown. */
  label?: string;
}

export interface RequestRecord {
  type: 'request';
  path: string;
  /** As the agent sent it. Text, because parsing reorders keys and rounds numbers. */
  body: string;
  /** The fields that Tokenscope put on top. */
  added?: JsonObject;
}

export const SERVER_FLAVORS = ['mainline', 'fork', 'unknown'] as const;
export const SERVER_NAMES = { mainline: 'llama.cpp', fork: 'ik_llama.cpp', unknown: null } as const;
export interface ServerRecord {
  type: 'server';
  flavor: (typeof SERVER_FLAVORS)[number];
  /** What the server was found to do; absent in older traces, where `flavor` implies it. */
  capabilities?: string[];
  model?: string;
  build?: string;
  template?: string;
  eosToken?: string;
  /** The sampler settings that apply where the request is silent, under the server's names. */
  defaults?: JsonObject;
}

export interface ResponseRecord {
  type: 'response';
  t?: number;
  status: number;
  contentType?: string;
}

/** One event's data, or the whole body of an unstreamed reply, in exactly one of three spellings. */
export interface FrameRecord {
  type: 'frame';
  t?: number;
  event?: string;
  json?: unknown;
  /** Data that is not JSON on one line, such as `[DONE]`. */
  text?: string;
  /** Data that is not valid UTF-8. */
  base64?: string;
}

export interface CandidateRecord {
  id?: number;
  /** Empty for a control token, whose text servers leave out. */
  piece: Piece;
  logprob: number;
}

/** A token that did not come in a frame. It replaces whatever the frames say of its position. */
export interface TokenRecord {
  type: 'token';
  index: number;
  origin: 'observed' | 'recovered';
  t?: number;
  id?: number;
  piece?: Piece;
  logprob?: number;
  candidates?: CandidateRecord[];
  /** For the last token of a split character: the text that it completes. */
  completes?: string;
  /** The piece is what redaction left of it, which may be nothing. */
  redacted?: boolean;
  /** It comes from a list of every token, such as a log, so the turn's frames add none. */
  listed?: boolean;
  /** The token that the server says it sampled here first, and the grammar refused. */
  refused?: { id: number; piece: Piece };
}

/** Raw model text whose tokens are not known. Several are joined. */
export interface TextRecord {
  type: 'text';
  text: string;
}

export const TRIGGER_KINDS = ['token', 'word', 'pattern', 'pattern-full'] as const;
export interface GrammarTrigger {
  kind: (typeof TRIGGER_KINDS)[number];
  value: string;
  token?: number;
}

export interface GrammarSpec {
  /** GBNF. Empty when the server said that the turn has no grammar. */
  text: string;
  lazy: boolean;
  triggers: GrammarTrigger[];
  /** The end of the prompt, which recent builds feed to an eager tool grammar first. */
  generationPrompt?: string;
}

/** From the least to the most trusted; a turn uses the most trusted grammar that it has. */
export const GRAMMAR_SOURCES = ['earlier-turn', 'request', 'log', 'slots', 'verbose', 'attached'] as const;
export type GrammarSource = (typeof GRAMMAR_SOURCES)[number];
export interface GrammarRecord extends GrammarSpec {
  type: 'grammar';
  source: GrammarSource;
}

/** What the server says it used for this turn: sampler settings, `chat_format` and so on. */
export interface SettingsRecord {
  type: 'settings';
  values: JsonObject;
}

/** The prompt after the template. */
export interface PromptRecord {
  type: 'prompt';
  text: string;
}

/** Something that the recorder or an importer wants the reader to know. */
export interface NoteRecord {
  type: 'note';
  code: string;
  message: string;
}

/** The text of a control token, which frames leave empty. */
export interface PieceRecord {
  type: 'piece';
  id: number;
  piece: Piece;
}

/** Why recovery left the gap that starts at `index` as it is. */
export interface GapRecord {
  type: 'gap';
  index: number;
  reason: string;
}

export const EXPERIMENT_KINDS = ['proof', 'branch', 'comparison'] as const;
export const VERDICTS = ['grammar', 'sampler', 'model', 'unknown'] as const;

/** One way on from the experiment's token. */
export interface ExperimentRun {
  label: string;
  /** From that token on. */
  text: string;
  /** In a proof: whether this run has the fault, and the chance that a run of its kind has. */
  faulty?: boolean;
  odds?: number;
}

export interface ExperimentRecord {
  type: 'experiment';
  kind: (typeof EXPERIMENT_KINDS)[number];
  /** ISO 8601. */
  started?: string;
  /** The position from which the runs go on. */
  token: number;
  /** The text just before it. */
  lead: string;
  /** What happened comes first. */
  runs: ExperimentRun[];
  /** Sentences, with outside text between backticks. */
  summary: string;
  /** In a proof: the position of the finding that it is about, and the verdict. */
  findingToken?: number;
  cause?: (typeof VERDICTS)[number];
}

export const END_REASONS = ['complete', 'client-left', 'server-lost', 'unreachable', 'stopped'] as const;
export interface EndRecord {
  type: 'end';
  t?: number;
  reason: (typeof END_REASONS)[number];
  message?: string;
}

export type TraceRecord =
  | HeaderRecord
  | RequestRecord
  | ServerRecord
  | ResponseRecord
  | FrameRecord
  | TokenRecord
  | TextRecord
  | GrammarRecord
  | SettingsRecord
  | PromptRecord
  | NoteRecord
  | PieceRecord
  | GapRecord
  | ExperimentRecord
  | DeltaRecord
  | ReplyRecord
  | FindingsRecord
  | EndRecord;

export function header(source: HeaderRecord['source'], extra: Partial<HeaderRecord> = {}): HeaderRecord {
  return { type: 'header', format: 'tokenscope', version: FORMAT_VERSION, source, ...extra };
}

export function recordLine(record: TraceRecord): string {
  return `${JSON.stringify(record)}\n`;
}
