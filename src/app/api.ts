/**
 * The package's types. The build copies this file to `dist/index.d.ts`, so it imports nothing. A result is what its
 * command prints with `--json`. These names are a promise: add to them, and never rename or remove one.
 */

declare global {
  // For a project that has neither the DOM's types nor Node's.
  interface AbortSignal {
    readonly aborted: boolean;
  }
}

/** What a function rejects with. Branch on the code, never on the message. */
export declare class Failure extends Error {
  private constructor();
  readonly code: FailureCode;
}

export type FailureCode =
  | 'bad-input'
  | 'over-limit'
  | 'not-possible'
  | 'in-use'
  | 'gone'
  | 'disk'
  | 'server-down'
  | 'server-loading'
  | 'server-unauthorized'
  | 'server-unrecognised'
  | 'server-refused'
  | 'internal';

export interface ReadingOptions {
  /** Read calls in this dialect, in place of the detected one. */
  dialect?: string;
  /** The IDs of rules to switch off. */
  disable?: readonly string[];
  /** Findings to leave out. A tool or an argument that is not given matches any. */
  dismiss?: readonly { rule: string; tool?: string; argument?: string }[];
}

export interface WatchingOptions {
  signal?: AbortSignal;
  onProgress?: (message: string, fraction: number | null) => void;
  /** Gets warnings, and faults that the work goes on past. */
  onProblem?: (message: string) => void;
}

export interface ServerOptions extends WatchingOptions {
  /** The server's address, such as `http://127.0.0.1:8080`. */
  upstream: string;
  apiKey?: string;
}

export interface FindingOptions extends ReadingOptions {
  /** From 1. With none, the first turn that has a fault. */
  turn?: number;
  /** A finding's `id`. */
  finding?: string;
}

export type Cause = 'grammar' | 'sampler' | 'model' | 'parser' | 'client' | 'template' | 'server' | 'unknown';
export type GrammarState = 'waiting' | 'active' | 'complete' | 'violated' | 'none' | 'unknown';

/** What a fix file holds. Each hook has its name in `hook`, and its own options. */
export interface Fix {
  format: 'tokenscope-fix';
  version: 1;
  /** The model that it was tried on. */
  model?: string;
  hooks: { hook: string }[];
}

export interface Finding {
  /** Unique in its turn, and the same on every reading. */
  id: string;
  /** Match on `rule` and `kind`, never on `message`. */
  rule: string;
  kind: string | null;
  /** A note is no fault. */
  severity: 'error' | 'warning' | 'note';
  cause: Cause;
  /** An experiment settled the cause. */
  proven: boolean;
  message: string;
  advice: string | null;
  evidence: string[];
  token: number | null;
  range: { start: number; end: number } | null;
  call: number | null;
  tool: string | null;
  argument: string | null;
  emitted: string | null;
  meant: string | null;
  stray?: string;
  /** The `id` of the headline that this is part of. */
  under: string | null;
  /** The guard kept this fault from the agent. */
  mended?: true;
  /** What a proof has tried against it. `advice` then gives the counts. */
  fix?: Fix;
}

export interface CheckedToken {
  index: number;
  id: number | null;
  text: string | null;
  p: number | null;
  origin: 'observed' | 'recovered' | 'likely' | 'withheld';
  rank: number | null;
  time: number | null;
  grammar: {
    state: GrammarState;
    inferred?: boolean;
    rulePath?: string[];
    expected?: string[];
    maskedMass?: number | null;
    maskedBy?: string | null;
  };
  candidates: { id: number | null; text: string | null; p: number; masked: boolean | null }[];
}

export interface DeliveredCall {
  name: string;
  arguments: Record<string, unknown>;
  result?: string;
  /** From the agent's flag, an exit code, or its refusal of the call. `null` where there is none of these. */
  failed: boolean | null;
}

export interface CheckedCall extends DeliveredCall {
  /** Whether the agent got this call. */
  delivered: boolean;
}

export interface CheckedGuard {
  /** `null` while the reply is held. */
  outcome: 'passed' | 'mended' | 'unmended' | null;
  /** The step that mended it. `edit` and `refuse` are a person's, at a breakpoint. */
  how: 'rewrite' | 'deliver' | 'go-on' | 'ask-again' | 'edit' | 'refuse' | null;
  /** How many more requests it made of the server. */
  requests: number;
  /** The calls that the agent got. */
  delivered: DeliveredCall[];
}

export interface CheckedTurn {
  /** From its file's name. */
  id: string;
  file: string;
  /** The ID under which the client got the reply. */
  responseId: string | null;
  dialect: string;
  outcome: 'called' | 'answered' | 'empty' | 'cut' | 'failed' | null;
  /** The codes of what could not be checked. With no finding, the turn is clean apart from these. */
  unchecked: string[];
  /** These, `outcome` and `findings` are the first reply's, whatever the guard made of it. */
  calls: CheckedCall[];
  /** `null` where the guard was off. */
  guard: CheckedGuard | null;
  conversation: string | null;
  parent: string | null;
  side: string | null;
  /** In tokens, or `null` if unknown. `size` is what one request can use, and `used` is the prompt and the reply. */
  context: { size: number | null; used: number | null };
  cache: { prompt: number; reused: number; milliseconds: number | null } | null;
  findings: readonly Finding[];
  notes: readonly { code: string; message: string }[];
  /** Only with the option `tokens`. */
  tokens?: CheckedToken[];
}

export interface CheckOptions extends ReadingOptions, Omit<WatchingOptions, 'onProblem'> {
  tokens?: boolean;
  /** With this, a turn that cannot be read is passed here and left out. Without it, `check` rejects. */
  onUnreadable?: (message: string) => void;
}

/** The turns of a file or a capture folder, with their findings. */
export declare function check(path: string, options?: CheckOptions): Promise<{ turns: CheckedTurn[] }>;

export interface ProxyOptions extends ReadingOptions {
  upstream: string;
  /** With none, or 0, a free one. */
  port?: number;
  /** The folder for the turns. With none, a new private one among the system's temporary files. */
  out?: string;
  host?: string;
  /** How many to record for each token. */
  candidates?: number;
  /** Recover withheld tokens while the agent is idle. This uses the server's prompt cache. */
  complete?: boolean;
  /** Ask the chat route for `/v1/messages` and `/v1/responses`, so that their tokens show. */
  translate?: boolean;
  /** Hold each call until it is checked, and mend a bad reply before the client sees it. */
  guard?: boolean;
  /** Fields to set in each request, under llama-server's names. */
  set?: Record<string, unknown>;
  /** The files of fixes to apply to each request. */
  fixes?: readonly string[];
  /** `false` leaves old turns uncompressed. */
  compress?: boolean;
  /** Past this size, the oldest turns that are not kept are removed. */
  budgetBytes?: number;
  allowHosts?: readonly string[];
  allowOrigins?: readonly string[];
  /** Gets the file of each turn that has ended. */
  onTurn?: (file: string) => void;
  /** Gets warnings, and the reason why a turn could not be recorded. */
  onProblem?: (message: string) => void;
}

export interface RunningProxy {
  /** Such as `http://127.0.0.1:40123`, with no `/v1`. */
  readonly url: string;
  /** The folder that it records into. */
  readonly out: string;
  /** The turn whose response had this ID, once that turn has ended. It rejects if there is none. */
  turn(responseId: string, options?: { tokens?: boolean }): Promise<CheckedTurn>;
  /** Every turn of this proxy, oldest first, once those that are under way have ended. */
  turns(options?: { tokens?: boolean }): Promise<CheckedTurn[]>;
  /** Cuts the replies that are under way. The turns can still be read afterwards. */
  stop(): Promise<void>;
}

/** Starts a recording proxy in this process. */
export declare function startProxy(options: ProxyOptions): Promise<RunningProxy>;

export interface Count {
  faults: number;
  trials: number;
}

export interface Rate extends Count {
  /** The 95% interval. */
  interval: [number, number];
}

export interface Proof {
  cause?: Cause;
  summary: string;
  /** As it reads after the proof. */
  finding?: Finding;
  token: number;
  lead: string;
  runs: ({ label: string; text: string; faulty?: boolean; odds?: number } & Partial<Count>)[];
  /** `fix` is what the trials ran, in the form of a fix file. */
  remedies: ({ summary: string; set?: Record<string, unknown>; flag?: string; fix?: Fix } & Count)[];
  /** The first remedy that the proxy can apply, and the file that `saveFix` wrote it to. */
  fix: Fix | null;
  fixFile: string | null;
  /** A mended chat template or Modelfile that was saved beside the fix. It has not been run. */
  templateFile: string | null;
  /** It was cancelled, so it names no cause. The next proof of the finding goes on from its trials. */
  cancelled: boolean;
  /** The trace that holds the proof: the turn's own, or a copy where that cannot be added to. */
  saved: string;
}

export interface ProveOptions extends ServerOptions, FindingOptions {
  /** The file to write the fix to, if one is found. A fix that is there already is added to. */
  saveFix?: string;
}

/** Settles a finding's cause and tries remedies, by asking the server again. */
export declare function prove(path: string, options: ProveOptions): Promise<Proof>;

export interface RepeatOptions extends Omit<ServerOptions, 'upstream'>, Omit<FindingOptions, 'finding'> {
  /** Two are compared. */
  upstream: string | readonly [string, string];
  times: number;
  /** Compare with these request fields set. With two servers, both get them. */
  set?: Record<string, unknown>;
}

export interface RepeatedArm extends Rate {
  upstream: string;
  /** The make, build and model that answered. */
  server?: string;
  set?: Record<string, unknown>;
  findings: (Rate & { rule: string; example: string })[];
  outcomes: Partial<Record<NonNullable<CheckedTurn['outcome']>, number>>;
  unchecked: string[];
  uncheckedMessages: string[];
}

export interface Repetition {
  arms: RepeatedArm[];
  /** With two arms: the index of the one that the trials show to be better. */
  better?: number | null;
  summary: string;
  requests: number;
  /** Why it ended early. */
  stopped?: string;
  saved: string[];
}

/** Runs the requests of a file or a capture again, and counts their faults. With no `turn`, it runs all. */
export declare function repeat(path: string, options: RepeatOptions): Promise<Repetition>;

export interface VerifyOptions extends ServerOptions, ReadingOptions {
  /** Ask for this model, in place of the one that each request names. */
  model?: string;
  /** From 1. With none, every good turn. */
  turn?: number;
}

/** `different` is sound, but not what was recorded. */
export type Standing = 'same' | 'different' | 'faulty';

export interface VerifiedTurn {
  id: string;
  /** From 1. */
  turn: number;
  standing: Standing;
  /** The calls, each as its name and arguments. */
  recorded: string[];
  replayed: string[];
  faults: { rule: string; message: string }[];
  /** Where the two replies part. Each side's token has its probability on both servers. */
  parting:
    | ({
        token: number | null;
        lead: string;
        moved: number | null;
        cause: 'chance' | 'probabilities' | 'override' | 'unknown';
      } & Record<'recorded' | 'replayed', { text: string; before: number | null; now: number | null }>)
    | null;
  shift: number | null;
  /** How many runs in a row went this way, and whether one then went another. */
  runs: number;
  varies: boolean;
}

/** The manual's page on `verify` explains each field. */
export interface Verification {
  /** `null` where it stopped early, with no change shown. */
  holds: boolean | null;
  summary: string;
  reasons: (
    | 'probabilities'
    | 'override'
    | 'delivery'
    | 'refusal'
    | 'lasting-fault'
    | 'fault-rate'
    | 'lasting-difference'
  )[];
  calls: Record<Standing, number>;
  answers: Record<Standing, number>;
  /** `null` where no token has probabilities on both sides. */
  probabilities: {
    tokens: number;
    shift: number;
    limit: number;
    noise: number | null;
    dated: boolean;
  } | null;
  differences: { name: string; recorded: string; now: string }[];
  turns: VerifiedTurn[];
  leftOut: number;
  requests: number;
  /** Why it ended early. */
  stopped?: string;
}

/** Runs a capture's good turns on the server that is up now, and tells a change from ordinary sampling. */
export declare function verify(path: string, options: VerifyOptions): Promise<Verification>;

export interface ShrinkOptions extends ServerOptions, FindingOptions {
  /** The request to write. It is not redacted. */
  out: string;
  maxTrials?: number;
}

export interface Shrinking {
  summary: string;
  end: 'done' | 'limit' | 'cancelled' | 'failed' | 'not-reproduced';
  /** `null` where the fault did not come again. */
  out: string | null;
  route: string;
  bytes: { before: number; after: number };
  trials: number;
  before: Rate;
  after: Rate | null;
  saved: string;
  /** Why it failed. */
  problem?: string;
}

/** Cuts a turn's request while its fault remains. */
export declare function shrink(path: string, options: ShrinkOptions): Promise<Shrinking>;

/** `summary` says what was recovered, and `problem` why nothing could be. */
export type Recovery = { file: string; summary: string | null } | { file: string; problem: string };

/** Asks the server for the tokens that its stream withheld, and adds them to each trace. */
export declare function recover(path: string, options: ServerOptions): Promise<Recovery[]>;

export interface DoctorOptions extends ServerOptions {
  /** For a server with several. */
  model?: string;
  /** Use only this request's tools and prompt. */
  request?: Record<string, unknown>;
  /** The file that gets the fix, if one is found. It adds to a fix that the file holds. */
  saveFix?: string;
}

export type CheckStatus = 'passed' | 'fault' | 'not-checked';

export interface Diagnosis {
  /** It ran to its end, saw a call and found no fault. `checks` says what could not be checked. */
  healthy: boolean;
  cancelled: boolean;
  summary: string;
  server: { name?: string; build?: string; model?: string; format?: string };
  markdown: string;
  /** ISO 8601. */
  started: string;
  checks: {
    id: string;
    title: string;
    status: CheckStatus;
    detail: string;
    /** The ID of the check whose fault explains this one. */
    sameCauseAs: string | null;
    /** What it came to under the fix, if it was run again. */
    withFix: CheckStatus | null;
  }[];
  findings: Finding[];
  advice: string[];
  /** Hooks under which a failed check passed, and a sentence on what they do or why there are none. */
  fix: Fix | null;
  fixSummary: string;
  /** What `saveFix` wrote: the fix, and perhaps a mended template, which has not been run. */
  fixFile: string | null;
  templateFile: string | null;
  /** The file that keeps this result. */
  saved: string | null;
}

/** Checks a server's template, grammar, sampler and parser. */
export declare function doctor(options: DoctorOptions): Promise<Diagnosis>;

export interface CompareOptions extends ReadingOptions, WatchingOptions {
  /** From 1. With none, the first turn that has a fault, or else the last. */
  turnA?: number;
  turnB?: number;
}

/** The manual's page on the command line lists the other fields, under `diff --json`. */
export interface Comparison {
  names: { a: string; b: string };
  /** The models wrote, or the clients got, something different. */
  differs: boolean;
  divergence: { lead: string; cause: Cause; mayBeSampling: boolean; explanation: string } | null;
  output: { same: boolean; a: string; b: string }[];
  findings: Record<'a' | 'b', Pick<Finding, 'rule' | 'severity' | 'cause' | 'message' | 'token'>[]>;
}

/** Shows where two turns part. */
export declare function compare(a: string, b: string, options?: CompareOptions): Promise<Comparison>;

export interface ReportOptions extends Partial<ServerOptions>, FindingOptions {
  /** The .zip file to write. */
  out: string;
  /** Regular expressions for more to redact. */
  patterns?: readonly string[];
  /** Texts that are no secrets. */
  keep?: readonly string[];
  /** The whole conversation, in place of what the finding needs. */
  full?: boolean;
  /** `false` leaves the conversation out. */
  conversation?: boolean;
  /** `false` replaces only what `patterns` match. */
  redaction?: boolean;
}

export interface WrittenReport {
  out: string;
  /** The text for the issue, which is also `report.md` in the zip. */
  issueText: string;
  /** All of the user's text that the report holds. Read it before you post the report. */
  publicTexts: { label: string; text: string }[];
  warnings: string[];
  missing: string[];
  /** `null` unless the report's request was run on `upstream`. */
  reproduction: Count | null;
}

/** Writes a bug report that a maintainer can run. Nothing is uploaded. */
export declare function report(path: string, options: ReportOptions): Promise<WrittenReport>;
