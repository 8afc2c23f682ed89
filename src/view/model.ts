/** What the timeline shows: plain data that survives `postMessage`. */
import type { Cause, Delivery, Finding, Note, Origin, SentDelta, Severity } from '../turn/types';
import type { SpanKind } from '../dialects/types';
import type { GrammarPlace, GrammarState, MaskReason } from '../grammar/types';
import type { GrammarTrigger } from '../trace/records';
import type { Blocks, Words } from './document';
import type { TurnId } from './turn-source';

export type { FaultGroup, Story, StoryCall, StoryFault, StoryTurn } from '../conversation/story';
export type { Cause, Finding, GrammarState, Note, Severity };

/** A place in a turn. The offset tells apart the rows of one gap, and stands alone in text with no tokens. */
export interface Spot {
  token: number | null;
  offset: number | null;
}

export interface Overview {
  title: string;
  turnCount: number;
  /** Of the turn that is given; `null` while there is none. */
  id: TurnId | null;
  index: number | null;
  previous: TurnId | null;
  next: TurnId | null;
  /** When this changes, whatever was kept by index is stale. */
  renumberings: number;
  turn: TurnOverview | null;
  /** Why that turn cannot be read. */
  problem: string | null;
  /** The share of its file that has been read, while there is more. Until then the turn counts as live. */
  reading: number | null;
}

export interface TurnOverview {
  title: string;
  label: string | null;
  tokenCount: number;
  withheldCount: number;
  tokensPerSecond: number | null;
  server: string | null;
  grammar: string;
  dialect: string;
  status: { kind: 'live' | 'ended' | 'cut'; text: string };
  textInferred: boolean;
  flowRows: number;
  /** The greatest surprise in bits for each equal share of the tokens; `null` where no probability is known. */
  surprise: (number | null)[];
  findings: Finding[];
  /** Findings past the most that are sent. */
  findingsLeftOut: number;
  notes: readonly Note[];
  unchecked: readonly Note[];
  experimentCount: number;
  unknownTokens: number;
  cannotAsk: string | null;
  textLength: number;
  /** No token is known, so the player and the selection go by words. */
  byWords: boolean;
  guard: GuardView | null;
}

export interface GuardView {
  /** `null` while the reply is held. */
  outcome: 'mended' | 'unmended' | null;
  headline: Words;
  steps: Blocks;
  breakpoint: BreakpointView | null;
}

export interface BreakpointView {
  /** When the guard goes on by itself, in ISO 8601. */
  until: string;
  hasMend: boolean;
  offer: Words;
  /** Why the last attempt was no mend. */
  problem: string | null;
  /** The fault to decide on. */
  spot: Spot | null;
  values: EditableValue[];
}

export interface EditableValue {
  call: number;
  /** The `id` of the fault in it. */
  finding: string;
  label: string;
  text: string;
  /** The JSON before and after a string; `null` where `text` is the JSON of all the arguments. */
  around: [string, string] | null;
}

export type BandKind = 'reasoning' | 'answer' | 'marker' | 'call' | 'argument' | 'mended';

export interface FlowRow {
  band: BandKind;
  label: string;
  /** The band starts on this row. */
  opens: boolean;
  cells: Cell[];
  /** In place of cells: the value that replaces the one at this spot, on the row above. */
  mend?: { spot: Spot; value: Words };
}

/** One row's share of a token, of a gap, or of text that has no tokens. */
export interface Cell {
  /** A gap has its first token. */
  token: number | null;
  start: number;
  end: number;
  /** It is the first cell of its token or gap. */
  leads: boolean;
  id: number | null;
  p: number | null;
  /** The size of its gap; 0 elsewhere. */
  withheld: number;
  inferred: boolean;
  /** Shown for a token that has no share of the text: its bytes, or a sign that it is empty. */
  standIn: string | null;
  /** The gravest finding on it. */
  severity: Severity | null;
  runs: StyledText[];
  /** Where its words start, if its token borders are unknown. The first may start on the row before. */
  words?: number[];
}

/** Text cut at span borders and at the borders of findings. */
export interface StyledText {
  text: string;
  kind: SpanKind;
  mark: Severity | null;
}

export interface TableRow {
  index: number;
  id: number | null;
  p: number | null;
  time: number | null;
  state: GrammarState;
  place: string[];
  /** `nth` counts from 1. */
  gap: { nth: number; count: number } | null;
  standIn: string | null;
  severity: Severity | null;
  runs: StyledText[];
}

export interface CandidateView {
  id: number | null;
  /** `null` where the server left the text out. */
  text: string | null;
  p: number;
  chosen: boolean;
  masked: boolean | null;
}

export interface Inspection {
  /** Such as `arguments`, `command`, `string`. */
  place: string[];
  tool: string | null;
  /** Cut short where it is long. */
  runs: StyledText[];
  inferred: boolean;
  token: TokenInspection | null;
}

export interface TokenInspection {
  index: number;
  id: number | null;
  /** The token's own spelling, which is bytes for part of a character. */
  piece: string | null;
  p: number | null;
  rank: number | null;
  time: number | null;
  /** Milliseconds since the token before. */
  delay: number | null;
  origin: Origin;
  gap: { first: number; count: number; reason: string | null } | null;
  candidates: CandidateView[];
  state: GrammarState;
  stateInferred: boolean;
  grammarPlace: GrammarPlace | null;
  maskedMass: number | null;
  refusal: MaskReason | null;
  /** What the server's log says was sampled here first, and refused by the grammar. */
  refused?: { id: number | null; text: string | null };
  redacted?: true;
}

export type TextName = 'grammar' | 'prompt' | 'raw' | 'parsed';

/** A `break` is a newline of the layout, and an `absence` is a label that stands where something is missing. */
export type Look = 'difference' | 'absence' | 'implied' | 'heading' | 'break';

export interface TextOutline {
  /** `null` where the text is not known. */
  length: number | null;
  lineCount: number;
  rowCount: number;
  /** The first row that holds a mark. */
  markedRow: number | null;
  /** The grammar's state at the selected token, if there is one. */
  state: GrammarState | null;
}

export interface TextRow {
  /** From 1; `null` where the row continues a line. */
  line: number | null;
  parts: { text: string; marked: boolean; look?: Look }[];
}

export interface GrammarInfo {
  /** `null` where the grammar is not known. */
  origin: string | null;
  /** The server said that the turn has none. */
  empty: boolean;
  lazy: boolean;
  triggers: GrammarTrigger[];
  triggerCount: number;
  notes: Note[];
}

export interface SidesInfo {
  comparison: Delivery['comparison'];
  difference: { message: string; spot: Spot | null } | null;
  hasText: boolean;
  hasMessage: boolean;
  hasImplied: boolean;
  /** Some tokens are missing, whether or not the message implies their text. */
  hasUnseen: boolean;
  deltaCount: number;
}

export type DeltaRow = SentDelta;
