/** What Tokenscope needs of one kind of server. Everything else asks a trace's capabilities, never its make. */
import type { Api } from '../apis/api';
import type { WireToken } from '../apis/reply';
import type { JsonObject } from '../base/json';
import type { TokenTexts } from '../dialects/chat-layouts';
import type { Piece } from '../trace/piece';
import type { NoteRecord, ServerRecord, TraceRecord } from '../trace/records';
import type { Upstream } from './client';
import type { Deadlines } from './deadlines';

export interface Backend {
  /** How traces name the servers of this kind. */
  flavors: readonly ServerRecord['flavor'][];
  /** Nothing if the server is of another kind. It must not make the server load a model. */
  detect(
    upstream: Upstream,
    model: string | undefined,
    signal: AbortSignal,
  ): Promise<ServerFacts | undefined>;
  /** What Connect tells the user. */
  probe(upstream: Upstream, facts: ServerFacts, model: string | undefined): Promise<ServerProbe>;
  /** One for each recorder, as it may carry what it learns from turn to turn. */
  observer(deadlines: Deadlines): Observer;
  /** For a server that goes on from token IDs. `body` is the turn's request as text, since a template shows the order of its keys. */
  model?(asking: { upstream: Upstream; signal: AbortSignal }, body: string, request: JsonObject): Model;
  /** The command-line flags that make these request fields the server's defaults, if each has one. */
  flags?(server: ServerRecord, fields: JsonObject): string | undefined;
  /** For a server that shows its prompts. */
  renderer?(asking: { upstream: Upstream; signal: AbortSignal }, model: string | undefined): Renderer;
  /** For a server that may have no chat template for a model. It must not make the server load one. */
  vocabulary?(
    asking: { upstream: Upstream; signal: AbortSignal },
    model: string | undefined,
  ): Promise<TokenTexts | undefined>;
  /** Whether it takes a prompt of more than `size` tokens, and drops some. Nothing if it does not show that. */
  cutsPrompts?(
    asking: { upstream: Upstream; signal: AbortSignal },
    model: string | undefined,
    size: number,
  ): Promise<boolean | undefined>;
  /** For a server with the capability `continues-text`. */
  textModel?(asking: { upstream: Upstream; signal: AbortSignal }, turn: RecordedRequest): TextModel;
}

/** Gives the prompt that the server makes of a chat request, with nothing generated. */
export type Renderer = (path: string, body: string) => Promise<string | undefined>;

/** When a stream's head comes. A server that sends it `at-start` of the prompt also pings while it reads. */
export type HeadTiming = 'at-start' | 'with-reply';

export interface ServerFacts {
  server: ServerRecord;
  router: boolean;
  bosToken?: string;
  /** Differs for another model, and on recent builds after any restart. Absent if the model was not read. */
  identity?: string;
  /** It has unloaded its model for being idle, and most questions would load it again. */
  asleep?: boolean;
  /** It has several models, and loads the one that a request names. */
  loadsByName?: boolean;
  /** Absent where it is not known, or the server gives no progress. */
  headTiming?: HeadTiming;
}

export interface ServerProbe {
  server: ServerRecord;
  router: boolean;
  models: string[];
  grammar: 'visible' | 'hidden' | 'unknown';
  /** One or two sentences for the user, with the setting that shows a hidden grammar. */
  summary: string;
}

/** What is added to a request so that its reply shows tokens, and the way to take that back out. */
export interface Plan {
  /** Members to set in the request. */
  added: JsonObject;
  notes: NoteRecord[];
  /** The server may refuse the request for what is added. The agent's own is then sent in its place. */
  mayBeRefused?: boolean;
  /** Ask for the progress in the prompt, and give the agent the head as it comes without that. */
  progress?: HeadTiming;
  /** Takes what `added` provoked out of one event's data or a whole body, given as latin1. */
  restore(json: string): string;
  /** Whether the server sent this whole event only for what was added, so that the agent must not get it. */
  provoked?(json: string): boolean;
}

export const UNCHANGED: Plan = { added: {}, notes: [], restore: (json) => json };

export interface TurnRequest {
  /** With the agent's credentials. */
  upstream: Upstream;
  facts: ServerFacts;
  api: Api;
  request: JsonObject;
  /** How many candidates to ask for with each token. */
  candidates: number;
  /** The request is Tokenscope's own, so no agent sees its reply. */
  own: boolean;
}

export interface Observer {
  /** The request waits for this. */
  observe(turn: TurnRequest): Promise<ObservedTurn>;
}

/** Finds what a turn's frames leave out. Its methods are called in the order in which they stand, and never fail. */
export interface ObservedTurn {
  plan: Plan;
  /** The reply will have token IDs, from which withheld ones can be asked for. */
  hasTokens: boolean;
  /** `sent` is the request's body as the server gets it. */
  begin(sent: Buffer, write: (records: TraceRecord[]) => void): void;
  /** The server refused the request with its additions. */
  refused?(): void;
  /** Each event's data, or the whole body, as latin1. */
  read(data: string): void;
  /** The server has accepted the request, and a part of its reply has been read. */
  replyBegan(): void;
  /** `whole`: the reply came to its end, and all of it was read. Nothing is written once this has settled. */
  finish(whole: boolean): Promise<void>;
}

/** A token that the model could write next. */
export interface Option {
  id: number;
  /** Empty for a control token. */
  piece: Piece;
  logprob: number;
}

/** The text and tokens of one streamed frame. */
export interface GeneratedStep {
  text: string;
  tokens: WireToken[];
  afterSampler: boolean;
  /** How many tokens the reply has, where the frame says. */
  generated?: number;
}

/** The model behind a server, asked from a turn's prompt onward. `ids` are the reply's first tokens. */
export interface Model {
  promptIds(): Promise<number[]>;
  /** The server's own spelling of a part of a reply. */
  tokenise(text: string): Promise<number[]>;
  /**
   * The likeliest tokens, before grammar and sampler. With `ahead`, the model writes that many more tokens in the same
   * request, and later questions about its way on need none.
   */
  optionsAfter(ids: readonly number[], ahead?: number): Promise<Option[]>;
  /** `null` for part of a character that has not been seen among candidates. */
  spell(id: number): Promise<Piece | null>;
  complete(ids: readonly number[], settings: JsonObject): Promise<GeneratedStep[]>;
  /** A whole request, unstreamed. */
  post(path: string, body: string): Promise<unknown>;
}

export interface RecordedRequest {
  server: ServerRecord;
  path: string;
  body: string;
  request: JsonObject;
  /** As the server rendered it, where the trace has that. */
  prompt: string | null;
}

export interface TextRun {
  text: string;
  tokens: WireToken[];
}

/** The model behind a server that knows no token IDs. The server cuts a given text into tokens in its own way. */
export interface TextModel {
  /** In the turn. None is at work in `complete`. */
  readonly mayHaveGrammar: boolean;
  promptText(): Promise<string>;
  /** Up to `length` tokens after the prompt and `text`. */
  complete(text: string, settings: JsonObject, length: number): Promise<TextRun>;
}

/** A text that has more than `count` tokens, whatever the tokenizer. */
export function longerThan(count: number): string {
  return ' a'.repeat(count + 1);
}

/** Names the position after `ids`, to keep its options by. */
export function positionKey(ids: readonly number[]): string {
  return `${ids.length} ${ids.slice(-300).join()}`;
}

export function optionsOf(token: Pick<WireToken, 'candidates'> | undefined): Option[] {
  return (token?.candidates ?? [])
    .flatMap(({ id, piece, logprob }) => (id === undefined ? [] : [{ id, piece, logprob }]))
    .sort((a, b) => b.logprob - a.logprob);
}
