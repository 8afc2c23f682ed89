/** The result of `verify`. It is plain data, and `app/api.ts` promises its fields. */

/** `different` is sound, but not what was recorded. */
export type Standing = 'same' | 'different' | 'faulty';

/** What shows a change. `docs/verify.md` gives each test. */
export type ChangeReason =
  | 'probabilities'
  | 'override'
  | 'delivery'
  | 'refusal'
  | 'lasting-fault'
  | 'fault-rate'
  | 'lasting-difference';

/** One side's token where two replies part, with its probability on each server. `null` is unknown. */
export interface PartedToken {
  /** Empty where the reply ends. */
  text: string;
  before: number | null;
  now: number | null;
}

export interface Parting {
  token: number | null;
  lead: string;
  recorded: PartedToken;
  replayed: PartedToken;
  /** The share of all probability that went to other tokens there. */
  moved: number | null;
  /** `override`: the probabilities and the recorded sampler cannot give it. `unknown`: nothing shows how close it was. */
  cause: 'chance' | 'probabilities' | 'override' | 'unknown';
}

export interface VerifiedTurn {
  id: string;
  /** From 1. */
  turn: number;
  standing: Standing;
  /** The calls, each as its name and arguments. */
  recorded: string[];
  replayed: string[];
  faults: { rule: string; message: string }[];
  parting: Parting | null;
  /** As in `probabilities`, for this turn alone. */
  shift: number | null;
  /** How many runs in a row went this way, and whether one then went another. */
  runs: number;
  varies: boolean;
}

export interface Verification {
  /** `null` where it stopped early, with no change shown. */
  holds: boolean | null;
  reasons: ChangeReason[];
  calls: Record<Standing, number>;
  /** The turns that were recorded with no call. */
  answers: Record<Standing, number>;
  /** `null` where no token has probabilities on both sides. */
  probabilities: {
    tokens: number;
    /** The probability that moved, over that which the favourites did not have. */
    shift: number;
    /** The shift above which these tokens show a change. */
    limit: number;
    /** The shift between two runs on the server that is up, where that was measured. */
    noise: number | null;
    /** The template writes the date, and the prompts are not known to be the same. */
    dated: boolean;
  } | null;
  /** What is known to differ between the two set-ups. It is no change by itself. */
  differences: { name: string; recorded: string; now: string }[];
  turns: VerifiedTurn[];
  leftOut: number;
  requests: number;
  /** Why it ended early. */
  stopped?: string;
}

export interface VerifyCost {
  turns: number;
  leftOut: number;
  /** In tokens, with a cache that keeps one prompt. `null` where the capture does not say. */
  read: number | null;
  written: number | null;
  /** At the recorded speeds. */
  seconds: number | null;
}
