/** An analysed turn: what the timeline, the command line and the rules read. */
import type { PromptUsage } from '../apis/usage';
import type { Call, Span, TextRange } from '../dialects/types';
import type { GrammarPlace, GrammarState, MaskReason } from '../grammar/types';
import type { CAUSES, SEVERITIES } from '../trace/export-records';
import type { JsonObject } from '../base/json';
import type { Piece } from '../trace/piece';
import type {
  EndRecord,
  ExperimentRecord,
  GrammarRecord,
  HeaderRecord,
  OriginalRecord,
  RequestRecord,
  ServerFlavor,
  ServerRecord,
} from '../trace/records';
import type { Fix } from '../trace/fix';
import type { Guarded } from './guarded';
import type { ClientMessage, Delta } from '../apis/message';

/** A `likely` token is part of the likeliest spelling of a text whose own tokens nothing shows. */
export type Origin = 'observed' | 'recovered' | 'likely' | 'withheld';

export interface Candidate {
  id: number | null;
  /** `null` for a control token whose text the server left out. */
  piece: Piece | null;
  p: number;
  chosen: boolean;
  /** `null` where it is not known whether the grammar allowed it. */
  masked: boolean | null;
}

/** A run of withheld tokens. Its range holds the text that the parsed message implies, if any. */
export interface Gap extends TextRange {
  first: number;
  count: number;
  /** Why it is still a gap after an attempt at recovery. */
  reason: string | null;
}

/** Its range is its share of the turn's text. A split character belongs to its last token. */
export interface Token extends TextRange {
  index: number;
  origin: Origin;
  id: number | null;
  piece: Piece | null;
  p: number | null;
  /** Milliseconds from the request. */
  time: number | null;
  /** The grammar's state when this token was chosen; `violated` from the offending token on. */
  state: GrammarState;
  /** Set on each token of a gap. The gap's first token holds its range, and the others are empty. */
  gap: Gap | null;
  /** A report took out its ID and probability. Its piece is what is left of its text, or a placeholder. */
  redacted?: true;
}

export interface TokenDetail extends Token {
  /** From 1; `null` when it is not among the candidates. */
  rank: number | null;
  /** The likeliest first. */
  candidates: Candidate[];
  place: GrammarPlace | null;
  /** The summed probability of the masked candidates. */
  maskedMass: number | null;
  /** Why the likeliest masked candidate is masked or, in a violation, the token itself. */
  refusal: MaskReason | null;
  /** The token that the server's log says was sampled here first, and refused by the grammar. */
  refused?: Pick<Candidate, 'id' | 'piece'>;
  /** The state was carried over implied text. */
  stateInferred: boolean;
}

export interface TokenTable {
  /** One per generated position. 0 where there is only text. */
  readonly count: number;
  at(index: number): Token;
  /** Dearer than `at`. */
  detail(index: number): TokenDetail;
  /** The token whose range holds this offset of the text. */
  indexAt(offset: number): number | null;
}

export type Severity = (typeof SEVERITIES)[number];
export type Cause = (typeof CAUSES)[number];

/** Why a token came out as it did. */
export interface ChoiceFacts {
  kind: 'favourite' | 'favourite-under-bias' | 'masked' | 'sampled' | 'passed-over' | 'overridden' | 'budget';
  /** The text of the token that the model wanted; `null` for a control token. */
  wanted: string | null;
  p: number | null;
  /** A sampler setting that distorts the odds was on. */
  penalties?: boolean;
  /** It concerns a token just before the finding's own. */
  earlier?: boolean;
}

type RecurrenceScope = 'in this turn' | 'in this conversation' | 'in this capture' | 'read so far';

/** What one layer did, as in "the client hung up". */
export interface Deed {
  kind: 'deed';
  by: Cause;
  did: string;
}

/** Plain words, or a message's ID (`kind`) and data, for words that depend on the finding's cause or must name it. */
export type Phrase = string | ChoiceFacts | Deed;

export interface LabelledText {
  label: string;
  text: string;
}

/** Evidence that sets two outside texts against each other. */
export interface TextPair {
  lead?: string;
  texts: [LabelledText, LabelledText];
}

/** What a finding's message is made from. A proof or a wider count changes these, and the message is made anew. */
export interface MessageParts {
  /** What is wrong. */
  statement: Phrase | Phrase[];
  /** In how many calls it comes, and where they were counted. */
  recurrence?: { count: number; calls: number; scope: RecurrenceScope };
  /** Why, or with what result. */
  remark?: Phrase;
  /** What some lines of the evidence were made from. */
  pairs?: TextPair[];
}

export interface Finding {
  /** Unique in its turn, and the same on every reading. */
  id: string;
  rule: string;
  /** Which of its rule's faults it is; `null` where only a report's words are left. */
  kind: string | null;
  severity: Severity;
  cause: Cause;
  /** An experiment settled the cause. */
  proven: boolean;
  /** The guard kept it from the agent. */
  mended?: true;
  /** What a proof has tried against it. `advice` then gives the counts. */
  fix?: Fix;
  /** One plain sentence. Text between backticks comes from the model or the request. */
  message: string;
  /** `null` where only a report's words are left. */
  parts: MessageParts | null;
  evidence: string[];
  /** What to try, in a line; `null` for a report's finding whose rule is not known. */
  advice: string | null;
  /** Its rule finds nothing that the model wrote, so no experiment on a token can explain it. */
  unprovable?: true;
  token: number | null;
  /** The characters at fault. */
  range: TextRange | null;
  call: number | null;
  tool: string | null;
  /** Such as `command` or `edits[0].path`. */
  argument: string | null;
  emitted: string | null;
  meant: string | null;
  /** A value's stray start, by which findings in different calls count as one that recurs. */
  stray?: string;
  /** The `id` of the headline that this is part of; `null` for a headline. */
  under: string | null;
}

/** What is not known about a turn, or went wrong in recording it, and what to do about that. */
export interface Note {
  code: string;
  message: string;
}

export interface SentDelta extends Delta {
  /** The token at which the server sent it, where that is known. */
  token: number | null;
}

/** A range in one part of the client's message. An empty one is where something is missing. */
export interface MessagePlace extends TextRange {
  part: 'reasoning' | 'content' | 'name' | 'arguments';
  call: number | null;
}

export interface DeliveryDifference {
  /** Like a finding's. */
  message: string;
  /** `null` where the model wrote nothing of the kind. */
  written: TextRange | null;
  /** `null` for a call that the client did not get in any form. */
  received: MessagePlace | null;
}

export interface Delivery {
  message: ClientMessage | null;
  /** None where the reply was not streamed. */
  deltas: SentDelta[];
  /** The text that no token shows. A range is empty where nothing implies what was there. */
  unseen: TextRange[];
  /** How far the text and the message could be compared. */
  comparison: 'full' | 'no-dialect' | 'unfinished' | 'not-parsed' | 'no-message' | 'no-text';
  difference: DeliveryDifference | null;
}

/** `empty` is a turn that ended by itself with no answer and no call. */
export type Outcome = 'called' | 'answered' | 'empty' | 'cut' | 'failed';

/** What came in place of a reply. */
export interface TurnFailure {
  /** `null` where no HTTP reply came. */
  status: number | null;
  /** The server's own, or else what went wrong with the connection. */
  words: string;
}

/** In tokens. `null` is unknown. */
export interface ContextUse {
  /** What one request can use: one slot's share, on a server with several. */
  size: number | null;
  /** The prompt as the server read it, and the reply. Above `size`, the server refused or dropped some. */
  used: number | null;
}

export interface AnalysedTurn {
  header: HeaderRecord | null;
  request: RequestRecord | null;
  /** The request as the agent sent it, where the proxy sent another. */
  original: OriginalRecord | null;
  /** The ID under which the client got the reply. */
  responseId: string | null;
  server: ServerRecord | null;
  /** As recorded, or else as the reply or its error gives it away. */
  serverMake: ServerFlavor;
  /** The sampler settings in force, as far as they are known, under the server's names. */
  settings: JsonObject;
  prompt: string | null;
  grammar: GrammarRecord | null;
  /** `null` while the turn is still being written. */
  end: EndRecord | null;
  tokensPerSecond: number | null;
  /** `openai` where only the parsed message is understood. */
  dialect: string;
  /** What the model wrote, with implied text in the gaps. While streaming it only grows, within one `layout`. */
  text: string;
  /** The text is rebuilt from the parsed message, with no tokens behind it. */
  textInferred: boolean;
  /** Changes when earlier text, tokens or spans have changed, so that what was derived from them is stale. */
  layout: number;
  tokens: TokenTable;
  spans: readonly Span[];
  calls: readonly Call[];
  /** The server's first reply. */
  message: ClientMessage | null;
  /** `null` where the guard was off. */
  guard: Guarded | null;
  /** Dear the first time, since it reads the whole turn. */
  delivery: () => Delivery;
  /** The gravest first, each headline followed by what is grouped under it. */
  findings: readonly Finding[];
  /** `null` while the turn is live, and for the summary of a log. */
  outcome: Outcome | null;
  /** Set where the outcome is `failed`. */
  failure: TurnFailure | null;
  /** What the rules could not check. With no finding, the turn is clean apart from these. */
  unchecked: readonly Note[];
  /** The prompt's size, and the server's cache. */
  usage: PromptUsage;
  context: ContextUse;
  notes: readonly Note[];
  /** The oldest first. */
  experiments: readonly ExperimentRecord[];
  /** Positions whose ID, text or probability is not known, and that recovery could fill. */
  unknownTokens: number;
  /** Why a server cannot be asked about this turn; `null` if it can. */
  cannotAsk: string | null;
}

/** Enough of a turn to list it. */
export interface TurnSummary {
  /** The tools called, else the start of the answer. */
  title: string;
  started: string | null;
  tokenCount: number;
  tokensPerSecond: number | null;
  live: boolean;
  outcome: Outcome | null;
  findings: readonly Finding[];
}
