/** Names for the records of `schemas.ts`, and how to write one. Only types come from there, so no page bundles its library. */
import type { TraceRecord } from './schemas';

export * from './choices';
export type { TraceRecord };

export const FORMAT_VERSION = 1;
export const TRACE_SUFFIX = '.tokens.jsonl';
export const SERVER_NAMES = {
  mainline: 'llama.cpp',
  fork: 'ik_llama.cpp',
  ollama: 'Ollama',
  vllm: 'vLLM',
  sglang: 'SGLang',
  'lm-studio': 'LM Studio',
  unknown: null,
} as const;

type RecordOf<Type extends TraceRecord['type']> = Extract<TraceRecord, { type: Type }>;

export type HeaderRecord = RecordOf<'header'>;
export type ProofTrial = NonNullable<RecordOf<'experiment'>['unfinished']>['trials'][number];
export type OriginalRecord = RecordOf<'original'>;
export type RequestRecord = RecordOf<'request'>;
export type ServerRecord = RecordOf<'server'>;
export type ServerFlavor = ServerRecord['flavor'];
export type PromptProgress = Omit<RecordOf<'progress'>, 'type' | 't'>;
export type FrameRecord = RecordOf<'frame'>;
export type TokenRecord = RecordOf<'token'>;
export type GrammarRecord = RecordOf<'grammar'>;
export type NoteRecord = RecordOf<'note'>;
export type LogRecord = RecordOf<'log'>;
export type LogWarning = LogRecord['warnings'][number];
export type PieceRecord = RecordOf<'piece'>;
export type ExperimentRecord = RecordOf<'experiment'>;
export type AttemptRecord = RecordOf<'attempt'>;
export type BreakpointRecord = RecordOf<'breakpoint'>;
export type GuardRecord = RecordOf<'guard'>;
export type EndRecord = RecordOf<'end'>;

export type Mend = AttemptRecord['how'];
export type CandidateRecord = NonNullable<TokenRecord['candidates']>[number];
export type GrammarSpec = Omit<GrammarRecord, 'type' | 'source'>;
export type GrammarSource = GrammarRecord['source'];
export type GrammarTrigger = GrammarRecord['triggers'][number];

/** What the program is called, and where it listens unless told otherwise. */
export function usualServer(server: ServerRecord | null): { name: string; port: number } {
  return server?.flavor === 'ollama' ? { name: 'Ollama', port: 11434 } : { name: 'llama-server', port: 8080 };
}

export function header(source: HeaderRecord['source'], extra: Partial<HeaderRecord> = {}): HeaderRecord {
  return { type: 'header', format: 'tokenscope', version: FORMAT_VERSION, source, ...extra };
}

export function recordLine(record: TraceRecord): string {
  return `${JSON.stringify(record)}\n`;
}
