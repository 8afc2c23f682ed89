/** Two turns side by side. It is plain data, and the JSON of `diff --json`: add fields, and never rename one. */
import type { GrammarState } from '../grammar/types';
import type { Finding } from '../turn/types';
import type { CandidateView } from '../view/model';

export interface Pair<T> {
  a: T;
  b: T;
}

export interface GrammarRule {
  name: string;
  definition: string;
}

/** One turn at the first divergence. What is unknown is `null`. */
export interface Side {
  index: number | null;
  id: number | null;
  /** The token's text; with no token, the next few characters. Empty where the turn has ended. */
  text: string;
  p: number | null;
  candidates: CandidateView[];
  state: GrammarState;
  /** The rule that masked the likeliest masked candidate, or else the rule in force. */
  rule: GrammarRule | null;
  /** This side's own text before the token. */
  lead: string;
  /** The turn has ended here. `index` is then the number of its tokens. */
  ended: boolean;
  /** From the token on. */
  continuation: string;
}

export interface Divergence extends Pair<Side> {
  /** Where the texts first differ, in A's. */
  offset: number;
  /** The text before it, in A. */
  lead: string;
  cause: 'grammar' | 'unknown';
  mayBeSampling: boolean;
  /** Sentences, with outside text between backticks. */
  explanation: string;
}

/** A stretch that is the same on both sides, or differs. */
export interface Hunk extends Pair<string> {
  same: boolean;
}

export interface Difference extends Pair<string | null> {
  name: string;
}

/** An answer, a call or another part of the reply. `null` for a side that did not get it. */
export interface ReceivedPart extends Difference {
  same: boolean;
}

export type ComparedFinding = Pick<Finding, 'rule' | 'severity' | 'cause' | 'message' | 'token'>;

export type Likeness = 'same' | 'different' | 'unknown';

export interface Comparison {
  names: Pair<string>;
  /** `text` where the tokenizers differ, or a turn has no token IDs. */
  alignedBy: 'tokens' | 'text';
  divergence: Divergence | null;
  /** The models wrote, or the clients got, something different. */
  differs: boolean;
  output: Hunk[];
  /** What the clients got. A summary is `null` where the transcript has no parsed reply. */
  received: { likeness: Likeness; summary: Pair<string | null>; parts: ReceivedPart[] };
  findings: Pair<ComparedFinding[]>;
  grammar: { likeness: Likeness; rules: Difference[] };
  prompt: { likeness: Likeness; hunks: Hunk[] };
  settings: { likeness: Likeness; differences: Difference[] };
  /** Server, build, model and the like, whether or not they differ. */
  facts: Difference[];
}
