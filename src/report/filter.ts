/**
 * How much of each kind of text a report holds. `export-trace.ts` sends every text through one of these methods,
 * so a new record needs only to say what kind each of its texts is.
 */
import type { JsonObject } from '../base/json';
import type { Piece } from '../trace/piece';
import type { RequestRecord } from '../trace/records';
import type { Token } from '../turn/types';
import type { CandidateSieve } from './redaction/candidates';
import type { Cut } from './redaction/cuts';
import type { Redactor } from './redaction/redactor';

/** Text of the user's or the model's that a report holds, for them to read before they post it. */
export interface PublicText {
  label: string;
  text: string;
}

export interface ReplyFilter {
  /** What is left out of the turn's text, besides secrets. */
  cuts: readonly Cut[];
  /** The same for one part of the client's message: its reasoning, its answer or a call's arguments. */
  cutsIn(part: string, isArguments: boolean): Cut[];
  /** Whether a token that no cut touches keeps its ID. */
  keepsToken(token: Token): boolean;
  candidates<T extends { piece: Piece; logprob?: number }>(index: number, offered: T[]): T[];
}

export interface Filter {
  /** The user has agreed to publish all of the turn, but for its secrets. */
  isWhole: boolean;
  reply: ReplyFilter;
  request: (request: RequestRecord) => RequestRecord;
  settings: (values: JsonObject) => JsonObject;
  /** A name that the user or an importer gave the turn. */
  label: (label: string) => string | undefined;
  model: (name: string) => string;
  /** A server's build or chat format. */
  product: (name: string) => string;
  template: (template: string) => string | undefined;
  prompt: (prompt: string) => string | undefined;
  /** GBNF: a rule, a name or an element. */
  grammar: (text: string) => string;
  /** Takes the rules that `grammar` gave and that the report shows, for the preview. */
  showGrammar: (rules: string) => string;
  tool: (name: string) => string;
  /** Such as `edits[0].path`. */
  argument: (label: string) => string;
  callId: (id: string) => string;
  /** An identifier of ours or of a server's, such as a note's code or a finish reason. */
  code: (code: string) => string;
  /** An argument's value, as it was written or meant. */
  value: (value: string) => string;
  /** Other text of the model's, in consecutive pieces, such as an experiment's lead and its run. */
  output: (pieces: readonly string[]) => string[];
  /** A sentence of ours, whose outside text stands between backticks. */
  sentence: (sentence: string) => string;
  /** A message of a server's or a client's. */
  error: (message: string) => string;
  /** Takes a sentence that was made from the report alone, whose words others may then use. */
  trust: (sentence: string) => void;
  publicTexts: () => PublicText[];
}

/** Redaction is the second line, behind the filter. */
export interface Exporting {
  filter: Filter;
  redactor: Redactor;
  sieve: CandidateSieve;
}
