/** UTF-16 offsets into a turn's raw text. */
export interface TextRange {
  start: number;
  end: number;
}

export type SpanKind =
  | 'reasoning'
  | 'content'
  /** A dialect's marker, and the layout around it. */
  | 'marker'
  | 'name'
  /** Punctuation and tags inside a call's arguments. */
  | 'syntax'
  | 'key'
  | 'value';

/** Keys and array indices from a call's arguments down to one value. */
export type ArgumentPath = readonly (string | number)[];

/** Spans are flat, in order, and cover the text. */
export interface Span extends TextRange {
  kind: SpanKind;
  /** The index of the call that it belongs to. */
  call: number | null;
  /** For keys, values and the syntax around them; empty elsewhere. */
  path: ArgumentPath;
}

/** A string, number, boolean or null at any depth of a call's arguments. Its range has no quotes. */
export interface ArgumentValue extends TextRange {
  path: ArgumentPath;
  /** Decoded and never trimmed. */
  text: string;
  /** `untyped` is bare text, which only the schema makes a string or a number. */
  type: 'string' | 'literal' | 'untyped';
  closed: boolean;
  /** Pairs of an offset in `text` and its offset in the raw text, one after each escape. */
  escapes: number[];
}

export interface CallProblem extends TextRange {
  kind: 'malformed' | 'invalid-json' | 'duplicate-key';
  /** Completes the sentence "The call …". */
  message: string;
  /** Some servers accept this form, so it is no fault where the client got the call. */
  forgivable?: boolean;
}

export interface Call extends TextRange {
  name: string;
  nameRange: TextRange;
  id: string | null;
  arguments: Record<string, unknown>;
  values: ArgumentValue[];
  /** Its arguments came to their end. */
  closed: boolean;
  inReasoning: boolean;
  /** The agent reads it from the answer's text, so no server was to parse it. */
  readByAgent?: true;
  problems: CallProblem[];
}

/** The JSON Schema of each tool that the request offers, by name. */
export type ToolSchemas = ReadonlyMap<string, { schema: Readonly<Record<string, unknown>> | undefined }>;

export interface Scan {
  spans: Span[];
  calls: Call[];
}
